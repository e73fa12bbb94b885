// A port or an address can be only one server's. So a replacement takes it from the old server, and a rollback gives it back.
import type { Json } from '../../../plugin.ts';
import { stored } from '../../common/types/actions.ts';
import type { Volume } from '../cinder/volumes.ts';
import { unlessMissing } from '../client/errors.ts';
import { associate, dissociate, type Association } from '../neutron/floating-ips.ts';
import { portsOf, type FixedIp, type Port } from '../neutron/ports.ts';
import { canonical } from '../rest/fields.ts';
import { list, put, remove, show, type Data } from '../rest/items.ts';
import { noted, once } from '../rest/job.ts';
import { FLOATING_IP, PORT, SERVER, VOLUME } from '../rest/kinds.ts';
import { detach, interfacesOf } from './interfaces.ts';
import { matched, nicsOf } from './nics.ts';
import type { Nic } from './schema.ts';
import type { ServerJob } from './servers.ts';

type Taken = {
  readonly server: string;
  /** As it was. */
  readonly port: Pick<Port, 'id' | 'network_id' | 'fixed_ips'> & { readonly filter: Data };
  /**
   * `port`: the template's port passes on. `address`: the old port stays, without that. `place`: it goes, since it has
   * the MAC address too, or would go on answering with no filter to stop it. `floating`: only floating IPs move.
   */
  readonly what: 'port' | 'address' | 'place' | 'floating';
  readonly address?: string;
  /** The floating IPs that led to it. */
  readonly floating: readonly Association[];
};

interface Old {
  readonly server: string;
  readonly ports: readonly string[];
  readonly floating: readonly Association[];
  readonly taken: readonly Taken[];
}

function oldsOf({ context }: ServerJob): Partial<Old>[] {
  return (context.replacedStates ?? []).map((one) => stored<Old>(one));
}

/** To pull a disk from under a running guest could lose data, so a volume does not pass on. */
export async function checkVolumesFree(job: ServerJob, disks: readonly Data[] = []): Promise<void> {
  const olds = oldsOf(job).map(({ server }) => server);
  for (const { source_type: source, uuid: id } of olds.length > 0 ? disks : []) {
    const volume = source === 'volume' ? await show<Volume>(job.cloud, VOLUME, id as string) : undefined;
    if (!volume?.['multiattach'] && volume?.attachments.some((one) => olds.includes(one.server_id)))
      throw new Error(
        `The server that it replaces has the volume ${volume.id}. Set "replacement: delete-first" for it in the environment`,
      );
  }
}

function macOf({ port_extra_properties: settings }: Nic): Json | undefined {
  return settings?.['mac_address'];
}

function outline(port: Port): Taken['port'] {
  const { id, network_id, fixed_ips, port_security_enabled, security_groups, allowed_address_pairs } = port;
  return {
    id,
    network_id,
    fixed_ips,
    filter: { port_security_enabled, security_groups, allowed_address_pairs },
  };
}

async function takenFrom(job: ServerJob, old: Partial<Old>, nics: readonly Nic[]): Promise<Taken[]> {
  const { server, floating: links = [] } = old;
  const wanted = nics.filter((nic) => nic.port ?? nic.fixed_ip ?? macOf(nic));
  const moving = links.filter(({ floating }) => nics.some((nic) => nic.floating_ip === floating));
  if (!server || wanted.length + moving.length === 0) return [];
  const ports = await portsOf(job.cloud, server);
  // Either of the two may be new, and the other still be the old port's.
  const claims = wanted.flatMap((nic): Nic[] => {
    const { port_extra_properties: _settings, fixed_ip: address, ...place } = nic;
    if (nic.port) return [nic];
    const byMac = { ...place, port_extra_properties: nic.port_extra_properties };
    return [...(macOf(nic) ? [byMac] : []), ...(address ? [{ ...place, fixed_ip: address }] : [])];
  });
  const found: Taken[] = [];
  for (const port of ports) {
    const claim = claims.find((one) => matched([one], [port])[0]);
    const own = moving.filter((link) => link.port_id === port.id);
    if (!claim || claim.port) {
      if (claim ?? own[0])
        found.push({ server, port: outline(port), what: claim ? 'port' : 'floating', floating: own });
      continue;
    }
    const leading = await list(job.cloud, FLOATING_IP, { port_id: port.id });
    found.push({
      server,
      port: outline(port),
      what: claim.fixed_ip && port['port_security_enabled'] !== false ? 'address' : 'place',
      address: claim.fixed_ip && canonical(claim.fixed_ip),
      floating: leading.map(({ id, fixed_ip_address: fixed }) => ({
        floating: id,
        port_id: port.id,
        fixed_ip_address: fixed as string,
      })),
    });
  }
  return found;
}

async function take(job: ServerJob, { server, port, what, address, floating }: Taken): Promise<void> {
  const { cloud } = job;
  if (what === 'address') {
    // Neutron leaves a port the address that a floating IP leads to.
    for (const link of floating) if (link.fixed_ip_address === address) await dissociate(cloud, link);
    const rest = port.fixed_ips.filter((one) => one.ip_address !== address);
    await put(cloud, PORT, port.id, { fixed_ips: rest }).catch(unlessMissing);
  } else if (what !== 'floating') await detach(job, server, [port.id]);
  if (what === 'place' && oldsOf(job).some(({ ports }) => ports?.includes(port.id)))
    await remove(cloud, PORT, port.id);
}

export async function takeOver(job: ServerJob, nics: readonly Nic[]): Promise<void> {
  const olds = oldsOf(job);
  if (olds.length === 0) return;
  const taken = (await noted(job, 'taken', async () => {
    const found = (await Promise.all(olds.map((old) => takenFrom(job, old, nics)))).flat();
    // After a replacement that failed, the last one to go may have to give back what the first took.
    const all = [
      ...olds
        .flatMap((old) => old.taken ?? [])
        .filter(({ server }) => olds.some((old) => old.server === server)),
      ...found,
    ];
    job.state['taken'] = all.length > 0 ? (all as Json) : undefined;
    return found as Json;
  })) as readonly Taken[];
  for (const one of taken) await once(job, `took ${one.port.id}`, () => take(job, one));
}

async function holderOf({ cloud }: ServerJob, { port }: Taken, other?: string): Promise<Port | undefined> {
  const isIt = ({ ip_address: address }: FixedIp): boolean =>
    port.fixed_ips.some((one) => one.ip_address === address);
  const ports = await list<Port>(cloud, PORT, { network_id: port.network_id });
  return ports.find((one) => one.id !== other && one.fixed_ips.some(isIt));
}

/** Gives the ID of the port that the old server then has, unless another server still has what was taken. */
async function restore(job: ServerJob, taken: Taken): Promise<string | undefined> {
  const { cloud } = job;
  const { server, port, what } = taken;
  const attach = (interfaceAttachment: Data): Promise<unknown> =>
    cloud.call('compute', 'POST', interfacesOf(server), { body: { interfaceAttachment } });
  if (what === 'place') {
    const address = taken.address ?? port.fixed_ips[0]?.ip_address;
    if (!(await holderOf(job, taken)))
      await attach({ net_id: port.network_id, fixed_ips: address && [{ ip_address: address }] });
    const anew = await holderOf(job, taken);
    if (anew?.device_id !== server) return undefined;
    await put(cloud, PORT, anew.id, port.filter);
    return anew.id;
  }
  const device = (await show<Port>(cloud, PORT, port.id))?.device_id;
  if (what === 'port' && device === '') await attach({ port_id: port.id });
  else if (device !== server) return undefined;
  if (what === 'address') {
    if (await holderOf(job, taken, port.id)) return undefined;
    await put(cloud, PORT, port.id, { fixed_ips: port.fixed_ips });
  }
  return port.id;
}

async function handBack(job: ServerJob, taken: Taken): Promise<void> {
  const port = await restore(job, taken);
  for (const link of taken.floating)
    if (port && (await show(job.cloud, FLOATING_IP, link.floating))?.['port_id'] === null)
      await associate(job.cloud, { ...link, port_id: port });
}

/** For a server that is about to go. A hypervisor may go on counting a port as plugged in if only its server is deleted. */
export async function unplugTaken(job: ServerJob): Promise<void> {
  const { cloud, context, state } = job;
  for (const { what, server, port } of (state['taken'] ?? []) as readonly Taken[]) {
    if (what !== 'port' || !(await context.sibling(server))) continue;
    if ((await show(cloud, SERVER, job.id))?.['status'] === 'ACTIVE') await detach(job, job.id, [port.id]);
  }
}

/** For a server that has gone. */
export async function giveBack(job: ServerJob): Promise<void> {
  const { cloud, context, state } = job;
  for (const taken of (state['taken'] ?? []) as readonly Taken[])
    await once(job, `returned ${taken.server} ${taken.port.id}`, async () => {
      // Only a server that is the stack's again: not one that was retained, or is about to go too.
      if ((await context.sibling(taken.server)) && (await show(cloud, SERVER, taken.server)))
        await handBack(job, taken);
    });
}

/** For a server that is the stack's again, after a rollback that stopped before it had deleted the replacement. */
export async function takeBack(job: ServerJob): Promise<void> {
  const lost = oldsOf(job).flatMap(({ taken = [] }) => taken.filter(({ server }) => server === job.id));
  if (lost.length === 0) return;
  await takeOver(job, await nicsOf(job));
  for (const taken of lost) await once(job, `has ${taken.port.id}`, () => handBack(job, taken));
}
