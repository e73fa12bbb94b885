// The built-in environment: what implements each OpenStack type, and the files that go with it.
import type { PluginFile } from '../../plugin.ts';
import { validator, type MappedType } from './common/task.ts';
import { floatingIpAssociation, novaFloatingIpAssociation } from './floating/association.ts';
import { network } from './neutron/networks.ts';
import { port } from './neutron/ports.ts';
import { router, routerGateway, routerInterface } from './neutron/routers.ts';
import { securityGroup, securityGroupRule } from './neutron/security-groups.ts';
import { server } from './nova/server.ts';
import { loadBalancer } from './octavia/load-balancer.ts';
import { healthMonitor, listener, pool, poolMember } from './octavia/parts.ts';
import { alarm, alarmAction, thresholdAlarm } from './templates/alarms.ts';
import type { BuiltInTemplate } from './templates/built-in.ts';
import { floatingIp, subnet } from './templates/neutron.ts';
import { keyPair, novaFloatingIp, serverGroup } from './templates/nova.ts';
import { container, volume, volumeAttachment } from './templates/storage.ts';

export const ENVIRONMENT = 'openstack-on-aws';
/** A parameter default by which constraints know that there is a table to ask. */
export const MARKER = 'openstack_on_aws';

const FOLDER = `calor://${ENVIRONMENT}/`;

export const TEMPLATES: readonly BuiltInTemplate[] = [
  subnet,
  floatingIp,
  novaFloatingIp,
  keyPair,
  serverGroup,
  volume,
  volumeAttachment,
  container,
  alarm,
  thresholdAlarm,
  alarmAction,
];

export const PLUGINS: readonly MappedType[] = [
  server,
  network,
  port,
  router,
  routerGateway,
  routerInterface,
  securityGroup,
  securityGroupRule,
  floatingIpAssociation,
  novaFloatingIpAssociation,
  loadBalancer,
  listener,
  pool,
  poolMember,
  healthMonitor,
];

/** The OpenStack types that a plugin implements. */
export function typesOf({ type }: MappedType): string[] {
  const own = type.replace('Calor::', 'OS::');
  return own.includes('Octavia') ? [own, own.replace('Octavia', 'Neutron::LBaaS')] : [own];
}

/** `folder` comes before the name of each template. */
export function environmentText(folder: string): string {
  const mappings = [
    ...PLUGINS.flatMap((plugin) => typesOf(plugin).map((type) => `  ${type}: ${plugin.type}`)),
    ...TEMPLATES.flatMap(({ name, types }) => types.map((type) => `  ${type}: ${folder}${name}`)),
  ];
  return `parameter_defaults:\n  ${MARKER}: true\n\nresource_registry:\n${mappings.sort().join('\n')}\n`;
}

/** The templates bring their checks, so that mistakes show at the user's own line. */
export const openStackFiles: readonly PluginFile[] = [
  { name: ENVIRONMENT, text: environmentText(FOLDER) },
  ...TEMPLATES.map((template) => ({
    name: FOLDER + template.name,
    text: template.text,
    validate: validator(template),
    replaces: template.replaces,
  })),
];
