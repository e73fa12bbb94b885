// The order that Heat keeps among these types although nothing refers to anything.
import { isList, isMap, type PartialValue, type StackDefinition } from '../../../plugin.ts';
import { referredResources, writtenProperty } from '../../common/types/definitions.ts';
import { makersOf } from './checks.ts';
import { needsNoEntry, type Kind } from './table.ts';

interface Subject {
  readonly name: string;
  readonly stack: StackDefinition;
}

const NETWORK = ['network', 'network_id'];

/** The resources that these properties refer to, or give the name of. */
function used({ stack, name }: Subject, kind: Kind, properties: readonly string[]): string[] {
  const names = properties
    .map((property) => writtenProperty(stack, name, property))
    .flatMap((value): readonly PartialValue[] => (isList(value) ? value : [value]))
    .map((item) => (isMap(item) ? item.get(kind) : item))
    .filter((item): item is string => typeof item === 'string' && !needsNoEntry(kind, item));
  return [
    ...referredResources(stack, name, ...properties),
    ...names.flatMap((one) => makersOf(stack, kind, one)),
  ];
}

/** The resources of a type that use any of `targets`. */
function usersOf(
  stack: StackDefinition,
  type: string,
  targets: readonly string[],
  usedBy: (name: string) => string[],
): string[] {
  if (targets.length === 0) return [];
  return stack
    .allResourceNames()
    .filter(
      (name) =>
        stack.resourceDefinition(name).type === type && usedBy(name).some((one) => targets.includes(one)),
    );
}

function subnetsUnder(subject: Subject): string[] {
  const { stack } = subject;
  const networks = used(subject, 'network', [...NETWORK, 'networks']);
  return usersOf(stack, 'OS::Neutron::Subnet', networks, (name) => used({ stack, name }, 'network', NETWORK));
}

export function afterNetwork(subject: Subject): string[] {
  return used(subject, 'network', NETWORK);
}

/** For a port or a server. */
export function afterSubnets(subject: Subject): string[] {
  return [
    ...subnetsUnder(subject),
    ...used(subject, 'group', ['security_groups']),
    ...used(subject, 'key', ['key_name']),
  ];
}

/** For a floating IP or its association: the interfaces and gateways that lead to its port. */
export function afterRouters({ stack, name }: Subject): string[] {
  const reads =
    (...properties: string[]) =>
    (other: string) =>
      referredResources(stack, other, ...properties);
  const subnets = reads('port_id')(name).flatMap((port) => [
    ...subnetsUnder({ stack, name: port }),
    ...reads('fixed_ips', 'vip_subnet')(port),
  ]);
  const interfaces = usersOf(stack, 'OS::Neutron::RouterInterface', subnets, reads('subnet', 'subnet_id'));
  const routers = interfaces.flatMap(reads('router', 'router_id'));
  return [...interfaces, ...usersOf(stack, 'OS::Neutron::RouterGateway', routers, reads('router_id'))];
}
