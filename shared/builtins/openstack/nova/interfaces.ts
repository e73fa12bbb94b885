// Gives a server its interfaces, and takes them away.
import type { Json } from '../../../plugin.ts';
import { stored } from '../../common/types/actions.ts';
import { BadName, unlessMissing } from '../client/errors.ts';
import { textsIn } from '../neutron/common.ts';
import { associate, dissociate } from '../neutron/floating-ips.ts';
import { PORT_SETTINGS, type Port } from '../neutron/ports.ts';
import { cleared, encode } from '../rest/fields.ts';
import { existing, idOf, pathOf, post, put, remove, show, type Data } from '../rest/items.ts';
import { noted, once, Wait } from '../rest/job.ts';
import { PORT, SECURITY_GROUP, SERVER, SUBNET } from '../rest/kinds.ts';
import { makeMarked, markText } from '../rest/marks.ts';
import { matched, nicsOf, portsOf, resolved, writtenNics } from './nics.ts';
import type { Nic } from './schema.ts';
import type { ServerJob } from './servers.ts';

/** An interface that a replacement has taken from the server before it, which a rollback gives back. */
type Taken = { readonly server: string; readonly port: string; readonly attachment: Data };

const interfacesOf = (server: string): string => `${pathOf(SERVER, server)}/os-interface`;

/** The ports that Calor has made for it, which Nova does not delete. */
function ownPorts({ state }: ServerJob): string[] {
  return textsIn(state['ports']);
}

export function groupIds({ cloud, wanted }: ServerJob): Promise<string[]> {
  return Promise.all((wanted.security_groups ?? []).map((name) => idOf(cloud, SECURITY_GROUP, name)));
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
    ...(await encode(cloud, PORT_SETTINGS, settings)),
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
async function detach(job: ServerJob, server: string, ports: readonly string[]): Promise<void> {
  for (const port of ports) {
    if ((await show<Port>(job.cloud, PORT, port))?.device_id !== server) continue;
    await once(job, `detached ${port}`, () => job.cloud.delete('compute', `${interfacesOf(server)}/${port}`));
    throw new Wait('An interface is being detached');
  }
}

/** A port or an address can be only one server's, so a replacement takes it from the old one. */
export async function takeOver(job: ServerJob, nics: readonly Nic[]): Promise<void> {
  const { cloud, context, state } = job;
  const wanted = nics.filter((nic) => nic.port ?? nic.fixed_ip);
  const olds = (context.replacedStates ?? []).map((one) => stored<{ server: string; ports: string[] }>(one));
  if (wanted.length === 0 || olds.length === 0) return;
  const taken = await noted(job, 'taken', async () => {
    const found: Taken[] = [];
    for (const { server } of olds) {
      if (!server) continue;
      for (const [index, port] of matched(wanted, await portsOf(cloud, server)).entries()) {
        const nic = wanted[index];
        const anew = { net_id: port?.network_id, fixed_ips: [{ ip_address: nic?.fixed_ip ?? '' }] };
        if (port) found.push({ server, port: port.id, attachment: nic?.port ? { port_id: port.id } : anew });
      }
    }
    state['taken'] = found as Json;
    return found as Json;
  });
  for (const { server, port, attachment } of taken as readonly Taken[]) {
    await detach(job, server, [port]);
    if (!attachment['port_id'] && olds.some(({ ports }) => ports?.includes(port)))
      await remove(cloud, PORT, port);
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
  for (const link of (job.state['floating'] ?? []) as typeof links)
    if (!links.some(({ floating }) => floating === link.floating)) await dissociate(job.cloud, link);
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

/** An entry whose network has lost its name, or is gone, has nothing to find. */
async function formerNics({ cloud, previous = {} }: ServerJob): Promise<Nic[]> {
  const found = writtenNics(previous).map((nic) =>
    resolved(cloud, nic).catch((error: unknown) => {
      if (!(error instanceof BadName)) throw error;
      return [];
    }),
  );
  return (await Promise.all(found)).flat();
}

/** Leaves alone an interface that something else has attached. */
export async function updateInterfaces(job: ServerJob): Promise<void> {
  const { cloud, id, state } = job;
  const [nics, former] = [await nicsOf(cloud, job.wanted), await formerNics(job)];
  const reserved = former.map(({ port }) => port);
  const { kept, going } = await noted(job, 'interfaces', async () => {
    const ports = await portsOf(cloud, id);
    const staying = matched(nics, ports, reserved);
    const leaving = matched(former, ports).filter((port) => port !== undefined && !staying.includes(port));
    return { kept: staying.map((port) => port?.id ?? null), going: leaving.map((port) => port?.id ?? '') };
  });
  await detach(job, id, going);
  const [present, used] = [await portsOf(cloud, id), new Set(kept)];
  // First, since a new port may want an old one's address.
  for (const port of going) if (ownPorts(job).includes(port)) await remove(cloud, PORT, port);
  let added = 0;
  for (const [index, nic] of nics.entries()) {
    const old = kept[index];
    if (old) await updateSettings(job, old, nic, former);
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
  { cloud }: ServerJob,
  port: string,
  nic: Nic,
  former: readonly Nic[],
): Promise<void> {
  if (nic.port || former.some((one) => JSON.stringify(one) === JSON.stringify(nic))) return;
  const { mac_address: _mac, ...settings } = nic.port_extra_properties ?? {};
  const earlier = former.filter((one) => one.network === nic.network && one.subnet === nic.subnet);
  const dropped = earlier.flatMap((one) => Object.keys(one.port_extra_properties ?? {}));
  const members = {
    ...cleared(
      PORT_SETTINGS,
      dropped.filter((name) => !['mac_address', 'binding:vnic_type'].includes(name)),
    ),
    ...(await encode(cloud, PORT_SETTINGS, settings)),
    ...(settings['port_security_enabled'] === false && { security_groups: [] }),
  };
  if (JSON.stringify(members) !== '{}') await put(cloud, PORT, port, members);
}

/** For a server that has gone. */
export async function releaseInterfaces(job: ServerJob): Promise<void> {
  const { cloud, state } = job;
  for (const port of ownPorts(job)) await remove(cloud, PORT, port);
  const taken = (state['taken'] ?? []) as readonly Taken[];
  for (const { server, port, attachment } of taken) {
    const isFree = !attachment['port_id'] || (await show<Port>(cloud, PORT, port))?.device_id === '';
    if (!isFree || !(await show(cloud, SERVER, server))) continue;
    const body = { interfaceAttachment: attachment };
    await once(job, `returned ${port}`, () =>
      cloud.call('compute', 'POST', interfacesOf(server), { body }).catch(unlessMissing),
    );
  }
  // A port that has passed to another server keeps its floating IP.
  for (const link of (state['floating'] ?? []) as readonly { floating: string; port_id: string }[])
    if ((await show<Port>(cloud, PORT, link.port_id))?.device_id === '') await dissociate(cloud, link);
}
