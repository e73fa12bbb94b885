// Gives a server its interfaces, and takes them away.
import type { Json } from '../../../plugin.ts';
import { unlessBadName } from '../client/errors.ts';
import { textsIn } from '../neutron/common.ts';
import { associate, associationKey, dissociate, type Association } from '../neutron/floating-ips.ts';
import { PORT_SETTINGS, portsOf, type Port } from '../neutron/ports.ts';
import { cleared } from '../rest/fields.ts';
import { holdOnly, isHeld } from '../rest/holders.ts';
import { existing, pathOf, post, put, remove, show, type Data } from '../rest/items.ts';
import { noted, once, Wait } from '../rest/job.ts';
import { PORT, SECURITY_GROUP, SERVER, SUBNET } from '../rest/kinds.ts';
import { encodeFor, idFor } from '../rest/known-ids.ts';
import { makeMarked, markText } from '../rest/marks.ts';
import { matched, nicsOf, resolved, writtenNics } from './nics.ts';
import type { Nic } from './schema.ts';
import type { ServerJob } from './servers.ts';

export const interfacesOf = (server: string): string => `${pathOf(SERVER, server)}/os-interface`;

/** The ports that Calor has made for it, which Nova does not delete. */
function ownPorts({ state }: ServerJob): string[] {
  return textsIn(state['ports']);
}

export function groupIds(job: ServerJob): Promise<string[]> {
  return Promise.all((job.wanted.security_groups ?? []).map((name) => idFor(job, SECURITY_GROUP, name)));
}

async function makePort(job: ServerJob, nic: Nic, index: number): Promise<string> {
  const { cloud, notes, state } = job;
  const note = `port ${index}`;
  if (typeof notes[note] === 'string') return notes[note];
  const { subnet, fixed_ip: address, port_extra_properties: settings = {} } = nic;
  const groups = await groupIds(job);
  const mark = { field: 'description', value: markText(job, `-${index}`) };
  const members = {
    // One that Nova would have made has no name.
    name: needsOwnPort(nic) ? `${job.context.name}-port-${index}` : undefined,
    description: mark.value,
    network_id: nic.network ?? (await existing(cloud, SUBNET, subnet ?? ''))['network_id'],
    fixed_ips: settings['no_fixed_ips']
      ? []
      : (subnet ?? address) && [{ subnet_id: subnet, ip_address: address }],
    security_groups: groups.length > 0 && settings['port_security_enabled'] !== false ? groups : undefined,
    ...(await encodeFor(job, PORT_SETTINGS, settings)),
  };
  const { id } = await makeMarked(job, PORT, mark, () => post(cloud, PORT, members));
  state['ports'] = [...ownPorts(job), id];
  return (notes[note] = id);
}

function needsOwnPort(nic: Nic): boolean {
  return !nic.port && (nic.subnet ?? nic.port_extra_properties) !== undefined;
}

/** The member `networks` of the request for a new server. */
export async function requestedNetworks(job: ServerJob, nics: readonly Nic[]): Promise<Json | undefined> {
  if (!nics.some((nic) => nic.network ?? nic.subnet ?? nic.port))
    return (await job.cloud.supports('compute', '2.37')) ? (nics.length > 0 ? 'auto' : 'none') : undefined;
  const requested: Data[] = [];
  for (const [index, nic] of nics.entries()) {
    const port = needsOwnPort(nic) ? await makePort(job, nic, index) : nic.port;
    requested.push({ ...(port ? { port } : { uuid: nic.network, fixed_ip: nic.fixed_ip }), tag: nic.tag });
  }
  return requested as Json;
}

/** Returns once the ports have left the server. */
export async function detach(job: ServerJob, server: string, ports: readonly string[]): Promise<void> {
  for (const port of ports) {
    if ((await show<Port>(job.cloud, PORT, port))?.device_id !== server) continue;
    await once(job, `detached ${port}`, () => job.cloud.delete('compute', `${interfacesOf(server)}/${port}`));
    throw new Wait('An interface is being detached');
  }
}

async function floatingLinks(
  job: ServerJob,
  nics: readonly Nic[],
  ports: readonly (Port | undefined)[],
): Promise<void> {
  const links = nics.flatMap(({ floating_ip: floating }, index) => {
    const port = ports[index];
    return floating && port ? [{ floating, port_id: port.id }] : [];
  });
  await holdOnly(job, links.map(associationKey));
  // One that a replacement or an association has taken over stays.
  for (const link of (job.state['floating'] ?? []) as readonly Association[])
    if (
      !links.some(({ floating }) => floating === link.floating) &&
      !(await isHeld(job, associationKey(link)))
    )
      await dissociate(job.cloud, link);
  for (const link of links) await associate(job.cloud, link);
  job.state['floating'] = links.length > 0 ? links : undefined;
}

/** For a server that has just been made. */
export async function leadFloatingIps(
  job: ServerJob,
  nics: readonly Nic[],
  ports: readonly Port[],
): Promise<void> {
  await floatingLinks(job, nics, matched(nics, ports));
}

/** The lists of `networks` that an update which has not ended went from or to. The server may be anywhere between. */
export function unfinishedNics({ state }: ServerJob): readonly (readonly Nic[])[] {
  return (state['unfinishedNics'] ?? []) as readonly (readonly Nic[])[];
}

/** An entry whose network is gone has nothing to find. */
async function resolvedIfThere(job: ServerJob, nics: readonly Nic[]): Promise<Nic[]> {
  const found = await Promise.all(nics.map((nic) => resolved(job, nic).catch(unlessBadName)));
  return found.filter((nic) => nic !== undefined);
}

/** Leaves alone an interface that something else has attached. */
export async function updateInterfaces(job: ServerJob): Promise<void> {
  const { cloud, id, state, notes } = job;
  notes['earlier'] ??= state['unfinishedNics'] ?? ([writtenNics(job.previous ?? {})] as Json);
  const earlier = notes['earlier'] as readonly (readonly Nic[])[];
  const texts = [...earlier, writtenNics(job.wanted)].map((one) => JSON.stringify(one));
  state['unfinishedNics'] = [...new Set(texts)].map((one) => JSON.parse(one) as Json);
  const [nics, formers] = [
    await nicsOf(job),
    await Promise.all(earlier.map((one) => resolvedIfThere(job, one))),
  ];
  const reserved = formers.flat().map(({ port }) => port);
  const { kept, going } = await noted(job, 'interfaces', async () => {
    const ports = await portsOf(cloud, id);
    const staying = matched(nics, ports, reserved);
    const had = new Set(formers.flatMap((former) => matched(former, ports)));
    const leaving = ports.filter((port) => had.has(port) && !staying.includes(port));
    return { kept: staying.map((port) => port?.id ?? null), going: leaving.map((port) => port.id) };
  });
  await detach(job, id, going);
  const [present, used] = [await portsOf(cloud, id), new Set(kept)];
  // First, since a new port may want an old one's address.
  for (const port of going) if (ownPorts(job).includes(port)) await remove(cloud, PORT, port);
  let added = 0;
  for (const [index, nic] of nics.entries()) {
    const old = kept[index];
    if (old) await updateSettings(job, old, nic, formers);
    if (old) continue;
    const port = nic.port ?? ((nic.network ?? nic.subnet) && (await makePort(job, nic, added++)));
    used.add(port ?? null);
    if (port ? present.some((one) => one.id === port) : present.length > 0) continue;
    await cloud.call('compute', 'POST', interfacesOf(id), {
      body: { interfaceAttachment: { port_id: port, tag: nic.tag } },
    });
  }
  // An update that failed may have left some.
  const attached = await portsOf(cloud, id);
  const idle = ownPorts(job).filter((port) => !used.has(port) && !attached.some((one) => one.id === port));
  for (const port of idle) await remove(cloud, PORT, port);
  state['ports'] = ownPorts(job).filter((port) => !idle.includes(port));
  await floatingLinks(job, nics, matched(nics, attached, reserved));
}

async function updateSettings(
  job: ServerJob,
  port: string,
  nic: Nic,
  formers: readonly (readonly Nic[])[],
): Promise<void> {
  const isIt = (one: Nic): boolean => JSON.stringify(one) === JSON.stringify(nic);
  if (nic.port || formers.every((former) => former.some(isIt))) return;
  const { mac_address: _mac, ...settings } = nic.port_extra_properties ?? {};
  const earlier = formers.flat().filter((one) => one.network === nic.network && one.subnet === nic.subnet);
  const dropped = earlier.flatMap((one) => Object.keys(one.port_extra_properties ?? {}));
  const members: Data = {
    ...cleared(
      PORT_SETTINGS,
      dropped.filter((name) => !['mac_address', 'binding:vnic_type'].includes(name)),
    ),
    ...(await encodeFor(job, PORT_SETTINGS, settings)),
  };
  if (JSON.stringify(members) === '{}') return;
  const groups = await groupsAfter(job, port, members['port_security_enabled']);
  await put(job.cloud, PORT, port, { ...members, security_groups: groups });
}

/** A port with no filter can have no groups, and one whose filter comes back on would let nothing through without them. */
async function groupsAfter(job: ServerJob, port: string, isFiltered?: Json): Promise<string[] | undefined> {
  if (isFiltered === false) return [];
  if (!isFiltered || (await existing(job.cloud, PORT, port))['port_security_enabled']) return undefined;
  const groups = await groupIds(job);
  return groups.length > 0 ? groups : [await idFor(job, SECURITY_GROUP, 'default')];
}

/** For a server that has gone. */
export async function releaseInterfaces(job: ServerJob): Promise<void> {
  for (const port of ownPorts(job)) await remove(job.cloud, PORT, port);
  await floatingLinks(job, [], []);
}
