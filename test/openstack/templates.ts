// Pieces of OpenStack templates.
export { hot, outputs } from '../engine/world.ts';

export const ON_AWS = { environmentFiles: ['openstack-on-aws'] };

export const ref = (name: string) => ({ get_resource: name });
export const attr = (...path: unknown[]) => ({ get_attr: path });
export const os = (type: string, properties: object = {}, rest: object = {}) => ({
  type: `OS::${type}`,
  properties,
  ...rest,
});
export const server = (properties: object = {}, rest: object = {}) =>
  os('Nova::Server', { image: 'linux', flavor: 'small', ...properties }, rest);

export const network = (name: string, cidr: string, subnet: object = {}) => ({
  [name]: os('Neutron::Net', { name }),
  [`${name}_subnet`]: os('Neutron::Subnet', { network: ref(name), cidr, ...subnet }),
});

export const routed = (...networks: string[]) => ({
  router: os('Neutron::Router', { external_gateway_info: { network: 'public' } }),
  ...Object.fromEntries(
    networks.map((name) => [
      `${name}_uplink`,
      os('Neutron::RouterInterface', { router: ref('router'), subnet: ref(`${name}_subnet`) }),
    ]),
  ),
});

export const tcp = (port: number, more: object = {}) => ({
  protocol: 'tcp',
  port_range_min: port,
  port_range_max: port,
  ...more,
});

export function withTable(table: object, files: Record<string, string> = {}) {
  return {
    environmentFiles: ['openstack-on-aws', 'table.yaml'],
    files: { ...files, 'table.yaml': JSON.stringify({ parameter_defaults: table }) },
  };
}

/** The properties of a server that boots from a volume. */
export const bootsFrom = (volume: unknown, disk: object = {}) => ({
  image: undefined,
  block_device_mapping_v2: [{ boot_index: 0, volume_id: volume, ...disk }],
});
