// The addresses that a template asks for by name, which a port that comes first must leave free.
import { isList, isMap, type PartialValue, type StackDefinition } from '../../../plugin.ts';
import { referredResources, writtenProperty } from '../../common/types/definitions.ts';

/** The property that holds them, and the key in its items if it is a list. */
const PLACES: ReadonlyMap<string, readonly [property: string, key?: string]> = new Map([
  ['OS::Neutron::Port', ['fixed_ips', 'ip_address']],
  ['OS::Nova::Server', ['networks', 'fixed_ip']],
  ['OS::Octavia::LoadBalancer', ['vip_address']],
  ['OS::Neutron::LBaaS::LoadBalancer', ['vip_address']],
]);

export function fixedAddressesIn(stack: StackDefinition, names = stack.enabledResourceNames()): string[] {
  return names
    .flatMap((name): (PartialValue | undefined)[] => {
      const [property, key = ''] = PLACES.get(stack.resourceDefinition(name).type) ?? [];
      const value = property === undefined ? null : writtenProperty(stack, name, property);
      return isList(value) ? value.map((item) => (isMap(item) ? item.get(key) : null)) : [value];
    })
    .filter((address) => typeof address === 'string');
}

/** Whether the template gives the address to something other than a router's port. */
export function isServersAddress(stack: StackDefinition, address: string): boolean {
  const names = stack.enabledResourceNames();
  const routers = names
    .filter((name) => stack.resourceDefinition(name).type === 'OS::Neutron::RouterInterface')
    .flatMap((name) => referredResources(stack, name, 'port', 'port_id'));
  return fixedAddressesIn(
    stack,
    names.filter((name) => !routers.includes(name)),
  ).includes(address);
}
