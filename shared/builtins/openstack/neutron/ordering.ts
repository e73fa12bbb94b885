// The order that Neutron needs although nothing refers to anything.
import { referredResources, writtenProperty } from '../../common/types/definitions.ts';
import { NETWORK } from '../rest/kinds.ts';
import { namesGiven, ofType, usedBy, type Subject } from '../rest/ordering.ts';
import { reference, type Fields } from '../rest/schema.ts';

const OF_SUBNET: Fields = { network: reference(NETWORK, '', { formerly: ['network_id'] }) };

/** A port gets its addresses from the subnets that its network has at the time. */
export function subnetsUnder(subject: Subject, fields: Fields, ...properties: string[]): string[] {
  const { stack } = subject;
  const networks = usedBy(subject, fields, ...properties);
  // A network from outside the stack can get a subnet in it too.
  const outside = namesGiven(subject, fields)
    .filter(({ kind }) => kind === NETWORK)
    .map(({ name }) => name);
  if (networks.length + outside.length === 0) return [];
  return ofType(stack, 'OS::Neutron::Subnet').filter(
    (name) =>
      usedBy({ stack, name }, OF_SUBNET, 'network').some((one) => networks.includes(one)) ||
      namesGiven({ stack, name }, OF_SUBNET).some((one) => outside.includes(one.name)),
  );
}

/**
 * A floating IP and a route need a way through the router, and so does a server as it boots. Which interface that
 * is cannot always be told from the template, and waiting for the others costs little.
 */
export function routerLinks({ stack }: Subject): string[] {
  return ofType(stack, 'OS::Neutron::RouterInterface', 'OS::Neutron::RouterGateway');
}

/** A port cannot become a trunk's parent while a server has it. */
export function trunksOf(subject: Subject, fields: Fields, property: string): string[] {
  const { stack } = subject;
  const ports = usedBy(subject, fields, property);
  return ofType(stack, 'OS::Neutron::Trunk').filter((name) =>
    referredResources(stack, name, 'port').some((port) => ports.includes(port)),
  );
}

export function isWritten({ stack, name }: Subject, property: string): boolean {
  const value = writtenProperty(stack, name, property);
  return value !== null && value !== '';
}
