import { declared, fromJs, type Json } from '../../../plugin.ts';
import { attributesFrom } from '../../common/types/actions.ts';
import { markServerGone } from '../../heat/deployments/records.ts';
import { unlessBadName } from '../client/errors.ts';
import { routerLinks, subnetsUnder, trunksOf } from '../neutron/ordering.ts';
import { portsOf, type Port } from '../neutron/ports.ts';
import { affected, valueOf, valuesOf } from '../rest/attributes.ts';
import { baseType, type OpenStackType } from '../rest/base-type.ts';
import { holds, plain } from '../rest/fields.ts';
import { existing, find, type Item } from '../rest/items.ts';
import { action, changed, once, Wait } from '../rest/job.ts';
import { FLAVOR, IMAGE, PORT, SERVER, type Kind } from '../rest/kinds.ts';
import { removeAndWait } from '../rest/lifecycle.ts';
import { generatedName, removeTwins } from '../rest/marks.ts';
import { forgetKeys, LEFT, reportLeftKeys } from '../rest/unfinished.ts';
import { ATTRIBUTES, madeUpAddresses, withAddresses } from './attributes.ts';
import { boot, LONGEST_NAME, metadataOf } from './boot.ts';
import { CHANGES } from './changes.ts';
import { leadFloatingIps, releaseInterfaces, unfinishedNics } from './interfaces.ts';
import { matched, nicsOf, writtenNics } from './nics.ts';
import { adoptPolling, endPolling, namedObject, recordPolling, updatePolling } from './polling.ts';
import { CHECKS, PROPERTIES, type Nic, type ServerProperties } from './schema.ts';
import { act, idleServer, imageOf, LIFECYCLE, type Server, type ServerJob } from './servers.ts';
import { restore, snapshot } from './snapshots.ts';
import { giveBack, unplugTaken } from './takeover.ts';
import { hasFlavor, putTags, update } from './update.ts';
import { collectorSettings, resourceMetadata, servedMetadata } from './user-data.ts';

/** The ID of a server that Nova has yet to accept, and that has ports or a container to delete all the same. */
const UNMADE = 'unmade-';

interface Found {
  readonly server: Server;
  readonly nics: readonly Nic[];
  readonly ports: readonly Port[];
}

async function lookAt(job: ServerJob): Promise<Found> {
  const server = await idleServer(job);
  const [nics, ports] = await Promise.all([nicsOf(job), portsOf(job.cloud, job.id)]);
  return { server, nics, ports };
}

async function report(
  job: ServerJob,
  { server, nics, ports }: Found,
  names?: readonly string[],
): Promise<void> {
  const inOrder = new Set([...matched(nics, ports).filter((port) => port !== undefined), ...ports]);
  const item = await withAddresses(job.cloud, server, [...inOrder]);
  Object.assign(job.attributes, await valuesOf(affected(PROPERTIES, ATTRIBUTES, names), item, job.cloud));
}

async function create(job: ServerJob): Promise<void> {
  const { state, cloud, wanted } = job;
  if (state['server'] === undefined) {
    try {
      job.id = state['server'] = (await boot(job)).id;
    } finally {
      if (state['ports'] ?? state['taken'] ?? state['relay']) job.id ||= UNMADE + job.context.token;
    }
    throw new Wait('The server is in the status BUILD', 2);
  }
  await once(job, 'recorded', () => recordPolling(job));
  await removeTwins(job, SERVER);
  const found = await lookAt(job);
  if (wanted.tags && !(await cloud.supports('compute', '2.52'))) await putTags(job);
  await leadFloatingIps(job, found.nics, found.ports);
  await report(job, found);
}

async function change(job: ServerJob): Promise<void> {
  await update(job);
  await once(job, 'published', () => updatePolling(job));
  const names = Object.keys(PROPERTIES).filter((name) => changed(job, name as keyof ServerProperties));
  if (affected(PROPERTIES, ATTRIBUTES, names).length > 0) await report(job, await lookAt(job), names);
  forgetKeys(job);
  job.state['unfinishedNics'] = undefined;
}

async function destroy(job: ServerJob): Promise<void> {
  await once(job, 'gone', async () => {
    await once(job, 'twins', () => removeTwins(job, SERVER));
    if (job.id.startsWith(UNMADE)) return;
    await once(job, 'unplugged', () => unplugTaken(job));
    const last = await removeAndWait(job, SERVER, job.id, LIFECYCLE);
    // Until it is reclaimed it would hold its ports and volumes.
    if (last === 'SOFT_DELETED') await once(job, 'forced', () => act(job, 'forceDelete'));
    if (last === 'SOFT_DELETED') throw new Wait('The server is being deleted');
    await markServerGone(job.context, job.id);
  });
  await releaseInterfaces(job);
  await removeTwins(job, PORT);
  await giveBack(job);
  await endPolling(job);
}

async function adopt(job: ServerJob): Promise<Found> {
  const found = await lookAt(job);
  job.state['server'] = job.id;
  job.state['image'] ??= imageOf(found.server);
  await report(job, found);
  return found;
}

async function ifFound({ cloud }: ServerJob, kind: Kind, name?: string): Promise<Item | undefined> {
  if (name === undefined) return undefined;
  return find(cloud, kind, name).catch(unlessBadName);
}

async function read(job: ServerJob): Promise<void> {
  const { wanted, drift, context, state } = job;
  const { server, nics, ports } = await adopt(job);
  if (wanted.name !== undefined && server.name !== wanted.name) drift['name'] = server.name;
  // The image's name may have passed to a newer one, which is no change to this server.
  if (wanted.image !== undefined && imageOf(server) !== state['image']) {
    const image = await ifFound(job, IMAGE, wanted.image);
    if (image && image.id === imageOf(server)) state['image'] = image.id;
    else drift['image'] = imageOf(server);
  }
  if (wanted.tags && server['tags'] && !holds(server['tags'], wanted.tags)) drift['tags'] = server['tags'];
  const metadata = metadataOf(context.properties);
  if (!holds(server.metadata as Json, metadata))
    drift['metadata'] = Object.fromEntries(Object.keys(metadata).map((key) => [key, server.metadata[key]]));
  reportLeftKeys(job, server.metadata);
  const flavor = await ifFound(job, FLAVOR, wanted.flavor);
  if (flavor && !hasFlavor(server, flavor)) drift['flavor'] = server.flavor.original_name ?? server.flavor.id;
  const own = matched(nics, ports);
  if (wanted.networks && own.includes(undefined)) {
    const left = wanted.networks.filter((_nic, index) => own[index]);
    drift['networks'] = left.length > 0 ? left : [{ allocate_network: 'none' }];
  }
  // No template can have this entry, so the next update is sure to come, whichever way it goes.
  if (unfinishedNics(job).length > 0) drift['networks'] = [...(wanted.networks ?? []), { tag: LEFT }];
}

function switchTo(verb: 'suspend' | 'resume'): (job: ServerJob) => Promise<void> {
  return async (job) => {
    const { status } = await idleServer(job);
    // One that is stopped or paused stays so.
    if (status !== (verb === 'suspend' ? 'ACTIVE' : 'SUSPENDED')) return;
    if (job.notes['asked']) throw new Error(`Nova did not ${verb} the server`);
    await once(job, 'asked', () => act(job, verb));
    throw new Wait(`The server is in the status ${status}`);
  };
}

const run = (work: (job: ServerJob) => Promise<unknown>, isUpdate = false) =>
  action<ServerProperties>(PROPERTIES, work, isUpdate);

export const server: OpenStackType = {
  ...baseType('compute', {
    type: 'OS::Nova::Server',
    description: 'A server.',
    properties: PROPERTIES,
    attributes: ATTRIBUTES,
    checks: CHECKS,
    after: (subject) => [
      ...subnetsUnder(subject, PROPERTIES, 'networks'),
      ...trunksOf(subject, PROPERTIES, 'networks'),
      ...routerLinks(subject),
    ],
    ...CHANGES,
    // A running server cannot be told to poll another object.
    replaces: (change) =>
      !!CHANGES.replaces?.(change) || namedObject(change.properties) !== namedObject(change.previous),
    fixedName: (properties) => namedObject(properties) ?? CHANGES.fixedName?.(properties),
  }),
  create: run(create),
  update: run(change, true),
  delete: run(destroy),
  read: run(read),
  adopt: run((job) => adopt(job).then(() => adoptPolling(job))),
  suspend: run(switchTo('suspend')),
  resume: run(switchTo('resume')),
  snapshot: run(snapshot),
  restore: run(restore),
  metadata: (context) => resourceMetadata(context, context.reveal),
  serve: servedMetadata,
  async attribute(context, name) {
    if (name === 'os_collect_config') return collectorSettings(context);
    const { openstack, physicalId = '' } = context;
    // An administrator is shown the user data, which may hold a config's secrets.
    const { 'OS-EXT-SRV-ATTR:user_data': _hidden, ...item } = await existing(openstack, SERVER, physicalId);
    const own = declared(ATTRIBUTES, name);
    return fromJs(own ? await valueOf(name, own, item, openstack) : item);
  },
  simulate(context) {
    const id = context.physicalId ?? context.token;
    const wanted = plain(PROPERTIES, context.properties.values) as ServerProperties;
    const { name = generatedName({ context }, LONGEST_NAME), tags = [] } = wanted;
    const facts = { name, tags, accessIPv4: '', accessIPv6: '', ...madeUpAddresses(id, writtenNics(wanted)) };
    const show = { ...facts, id, status: 'ACTIVE', metadata: metadataOf(context.properties) };
    return { physicalId: id, attributes: attributesFrom({ ...facts, show }) };
  },
};
