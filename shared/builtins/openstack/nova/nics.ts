// The entries of a server's `networks`, and which port each is.
import type { Port } from '../neutron/ports.ts';
import { canonical } from '../rest/fields.ts';
import { encodeFor } from '../rest/known-ids.ts';
import { NIC, type Nic, type ServerProperties } from './schema.ts';
import type { ServerJob } from './servers.ts';

/** One that says nothing is whichever Nova chooses. */
export function writtenNics({ networks = [{}] }: ServerProperties): readonly Nic[] {
  return networks.filter((nic) => nic.allocate_network !== 'none');
}

/** With IDs for names. */
export async function resolved(job: ServerJob, nic: Nic): Promise<Nic> {
  const { port_extra_properties: settings, ...place } = nic;
  return { ...((await encodeFor(job, NIC, place)) as Nic), port_extra_properties: settings };
}

export function nicsOf(job: ServerJob): Promise<Nic[]> {
  return Promise.all(writtenNics(job.wanted).map((nic) => resolved(job, nic)));
}

function fits(
  { port, network, subnet, fixed_ip: address, port_extra_properties: settings }: Nic,
  found: Port,
): boolean {
  if (port) return port === found.id;
  const mac = settings?.['mac_address'];
  const isIt = (one: Port['fixed_ips'][number]): boolean =>
    (subnet ?? one.subnet_id) === one.subnet_id && canonical(address ?? one.ip_address) === one.ip_address;
  return (
    (network ?? found.network_id) === found.network_id &&
    (typeof mac !== 'string' || canonical(mac) === canonical(found.mac_address)) &&
    (!(subnet ?? address) || found.fixed_ips.some(isIt))
  );
}

function vagueness(nic: Nic): number {
  const index = [nic.port, nic.fixed_ip, nic.subnet, nic.network].findIndex(Boolean);
  return index < 0 ? Infinity : index;
}

/** The port of each entry, if it has one. Those that say most choose first. Only its own entry takes one of `reserved`. */
export function matched(
  nics: readonly Nic[],
  ports: readonly Port[],
  reserved: readonly (string | undefined)[] = [],
): (Port | undefined)[] {
  const free = new Set(ports);
  const found: (Port | undefined)[] = nics.map(() => undefined);
  for (const [index, nic] of [...nics.entries()].sort(([, a], [, b]) => vagueness(a) - vagueness(b) || 0)) {
    const port = [...free].find(
      (one) => fits(nic, one) && (nic.port !== undefined || !reserved.includes(one.id)),
    );
    if (port) free.delete((found[index] = port));
  }
  return found;
}
