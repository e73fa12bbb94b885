// From Octavia's parts to what a Network Load Balancer needs.
import { hexDigest } from '../../common/types/digest.ts';
import { ALL_OUT, ANYWHERE, ruleOf, type Rule } from '../neutron/rules.ts';
import type { Site } from '../neutron/sites.ts';

interface Listener {
  readonly kind: 'listener';
  readonly protocol: 'TCP' | 'UDP' | 'TLS';
  readonly port: number;
  readonly sources: readonly string[];
  readonly certificate?: string;
  readonly pool?: string;
  /** Its stack and name, which a replacement shares. */
  readonly resource?: string;
}

interface Pool {
  readonly kind: 'pool';
  readonly listener?: string;
  readonly isSticky: boolean;
  readonly usesTls: boolean;
}

export interface Member {
  readonly kind: 'member';
  readonly pool: string;
  readonly address: string;
  readonly port: number;
  readonly isEnabled: boolean;
}

export interface Monitor {
  readonly kind: 'monitor';
  readonly pool: string;
  readonly protocol: 'TCP' | 'HTTP' | 'HTTPS';
  readonly interval: number;
  readonly timeout: number;
  readonly rise: number;
  readonly fall: number;
  readonly path: string;
  readonly codes: string;
}

/** A public twin, for a floating IP. */
interface Face {
  readonly kind: 'face';
  readonly allocationId: string;
}

export type Part = Listener | Pool | Member | Monitor | Face;

export interface Balancer {
  readonly id: string;
  readonly name?: string;
  readonly site: Site;
  readonly address: string;
  /** By the resource's ID, oldest first. Where two are in one place, the newer is the other's replacement. */
  readonly parts: ReadonlyMap<string, Part>;
}

/** One listener with all that is behind it. */
export interface Service {
  readonly listener: Listener;
  readonly targetProtocol: Listener['protocol'];
  readonly isSticky: boolean;
  readonly monitor?: Monitor;
  readonly members: readonly Member[];
}

function partsOf<Kind extends Part['kind']>(
  { parts }: Balancer,
  kind: Kind,
): [string, Extract<Part, { kind: Kind }>][] {
  return [...parts].filter(
    (entry): entry is [string, Extract<Part, { kind: Kind }>] => entry[1].kind === kind,
  );
}

export function servicesOf(balancer: Balancer): Service[] {
  const byPort = new Map<number, Service>();
  for (const [id, listener] of partsOf(balancer, 'listener')) {
    const [poolId, pool] =
      partsOf(balancer, 'pool').findLast(([other, one]) => one.listener === id || other === listener.pool) ??
      [];
    const inPool = <T extends Member | Monitor>(entries: [string, T][]): T[] =>
      entries.map(([, part]) => part).filter((part) => part.pool === poolId);
    byPort.set(listener.port, {
      listener,
      targetProtocol: listener.protocol === 'UDP' ? 'UDP' : pool?.usesTls ? 'TLS' : 'TCP',
      isSticky: pool?.isSticky ?? false,
      monitor: inPool(partsOf(balancer, 'monitor')).at(-1),
      members: inPool(partsOf(balancer, 'member')).filter(({ isEnabled }) => isEnabled),
    });
  }
  return [...byPort.values()];
}

/** Throws for a TCP and a UDP listener on one port, of which AWS would keep only one. */
export function checkRoomFor(balancer: Balancer, part: Part): void {
  if (part.kind !== 'listener') return;
  const isRival = ([, { port, protocol, resource = part.resource }]: [string, Listener]): boolean =>
    port === part.port && (protocol === 'UDP') !== (part.protocol === 'UDP') && resource !== part.resource;
  if (partsOf(balancer, 'listener').some(isRival))
    throw new Error(`On AWS a port has one listener, and another has port ${part.port}`);
}

/** The Elastic IP of each public twin. */
export function allocationsOf(balancer: Balancer): string[] {
  return [...new Set(partsOf(balancer, 'face').map(([, face]) => face.allocationId))];
}

export function rulesOf(balancer: Balancer): Rule[] {
  const inbound = servicesOf(balancer).flatMap(({ listener: { protocol, port, sources } }) =>
    (sources.length > 0 ? sources : [ANYWHERE]).flatMap((source) =>
      ruleOf({
        protocol: protocol === 'UDP' ? 'udp' : 'tcp',
        port_range_min: port,
        port_range_max: port,
        ethertype: source.includes(':') ? 'IPv6' : 'IPv4',
        remote_ip_prefix: source,
      }),
    ),
  );
  return [ALL_OUT, ...inbound];
}

/** The ports at which members get UDP. */
export function udpPortsOf(balancer: Balancer): number[] {
  const services = servicesOf(balancer).filter(({ targetProtocol }) => targetProtocol === 'UDP');
  return [...new Set(services.flatMap(({ members }) => members.map(({ port }) => port)))];
}

/** Starts the name of all that a load balancer has on AWS, where names have at most 32 characters. */
export function prefixOf(id: string): string {
  return `calor-${hexDigest(id, 12)}-`;
}

export function nameOf({ id }: Balancer, ...what: (string | number)[]): string {
  return prefixOf(id) + hexDigest(what.join(' '), 12);
}
