import { fromJs, identical, isMap, scalarText, type Properties, type Value } from '../../../plugin.ts';
import { attributesFrom, stored } from '../../common/types/actions.ts';
import { gone, hasStatus } from '../client/errors.ts';
import { attribute, LIVE } from '../rest/attributes.ts';
import { baseType, type Check, type OpenStackType } from '../rest/base-type.ts';
import type { Data } from '../rest/items.ts';
import { action, noted, type Job } from '../rest/job.ts';
import { generatedName } from '../rest/marks.ts';
import { flag, IN_PLACE, mapOf, text, type Fields } from '../rest/schema.ts';
import { forgetHolders, hold, isLeftToAnother, otherStack } from './holders.ts';
import { head, page, pathOf, purge, send, SWIFT, type Headers } from '../objects/store.ts';

interface Wanted extends Data {
  readonly name?: string;
  readonly PurgeOnDelete?: boolean;
}

const ACLS = ['X-Container-Read', 'X-Container-Write'];
const OWN = [...ACLS, 'X-Container-Meta'];
const ACCOUNT = 'X-Account-Meta';
const KEY = /-(?:temp-url-key(?:-2)?|sync-key)$/;

const PROPERTIES: Fields = {
  name: text('Its name. By default one is made from those of the stack and the resource.'),
  'X-Container-Read': text('Who may read its objects, as an ACL.', IN_PLACE),
  'X-Container-Write': text('Who may write its objects, as an ACL.', IN_PLACE),
  'X-Container-Meta': mapOf('Its metadata.', undefined, IN_PLACE, { default: new Map() }),
  [ACCOUNT]: mapOf('Metadata to add to the account. It outlasts the container.', undefined, IN_PLACE, {
    default: new Map(),
  }),
  PurgeOnDelete: flag('Whether its objects are deleted with it.', IN_PLACE, { default: false }),
};

const checkName: Check = (context) => {
  const name = context.properties.string('name') ?? '';
  if (/[/\0]|^\.\.?$/.test(name) || Buffer.byteLength(name) > 256)
    context.error(
      'The name of a container has at most 256 bytes and no slash, and is not "." or ".."',
      'name',
    );
};

function checkHeaders(property: string): Check {
  return (context) => {
    const value = context.properties.get(property) ?? null;
    for (const [key, one] of isMap(value) ? value : [[undefined, value] as const]) {
      if (key !== undefined && !/^[\w!#$%&'*+.^`|~-]+$/.test(key))
        context.error(
          'A key becomes part of the name of a header, so it must be ASCII with no separator',
          property,
        );
      if (one !== null && /(?!\t)\p{Cc}/u.test(scalarText(one) ?? '\n'))
        context.error('A value becomes a header, so it must be one line of text', property);
    }
  };
}

function headersOf(properties: Properties | undefined, names: readonly string[]): Headers {
  const pairs = names.flatMap((name): (readonly [string, Value])[] => {
    const value = properties?.get(name) ?? null;
    return isMap(value) ? [...value].map(([key, one]) => [`${name}-${key}`, one]) : [[name, value]];
  });
  const texts = pairs.map(([name, one]) => [
    name.toLowerCase().replaceAll('_', '-'),
    one === null ? '' : scalarText(one)?.trim(),
  ]);
  return Object.fromEntries(texts.filter(([, one]) => one)) as Headers;
}

/** As Swift stores it. */
function tidyAcl(acl = ''): string {
  return acl
    .replace(/\s*([,:])\s*/g, '$1')
    .replace(/(^|,)\.ref(?:err?er)?:/g, '$1.r:')
    .replace(/(\.r:-?)\*(?=[^,])/g, '$1');
}

function differingAcls(wanted: Headers, real: Headers): string[] {
  return ACLS.filter((name) => tidyAcl(wanted[name.toLowerCase()]) !== tidyAcl(real[name.toLowerCase()]));
}

async function setAccountMetadata({ cloud, context }: Job<Wanted>): Promise<void> {
  const wanted = headersOf(context.properties, [ACCOUNT]);
  if (Object.keys(wanted).length === 0) return;
  const real = (await head(cloud, '')) ?? {};
  const taken = Object.keys(wanted).find(
    (name) => KEY.test(name) && real[name] && real[name] !== wanted[name],
  );
  if (taken)
    throw new Error(`The account has another ${taken}. To change it would end every URL that it signed`);
  await send(cloud, 'POST', '', wanted);
}

function addressesOf(root: string, container: string): Data {
  return { DomainName: new URL(root).hostname, RootURL: root, WebsiteURL: root + pathOf(container) };
}

/** Whether the container has objects that are not this resource's. */
async function hasForeignObjects({ cloud, context }: Job<Wanted>, name: string): Promise<boolean> {
  const replaced = context.replacedStates?.map((state) => stored<{ owned: string }>(state).owned);
  if (replaced?.includes(name) || (await page(cloud, name, { limit: 1 })).length === 0) return false;
  const wanted = headersOf(context.properties, ACLS);
  const opened = differingAcls(wanted, (await head(cloud, pathOf(name))) ?? {}).find(
    (acl) => wanted[acl.toLowerCase()],
  );
  if (opened)
    throw new Error(
      `The container "${name}" exists and has objects, and ${opened} would change who can reach them. Give it another name, or set that ACL on it first`,
    );
  return true;
}

async function create(job: Job<Wanted>): Promise<void> {
  const { cloud, context, wanted, state } = job;
  const name = wanted.name ?? generatedName(job);
  const isForeign = !!wanted.name && (await noted(job, 'isForeign', () => hasForeignObjects(job, name)));
  await setAccountMetadata(job);
  const { status } = await send(cloud, 'PUT', pathOf(name), headersOf(context.properties, OWN));
  await hold(job, name, status === 201);
  job.id = name;
  if (!isForeign) state['owned'] = name;
  Object.assign(job.attributes, addressesOf(await cloud.endpoint(SWIFT), name));
}

async function look({ cloud, id }: Pick<Job, 'cloud' | 'id'>): Promise<Headers> {
  const real = await head(cloud, pathOf(id));
  if (!real) throw gone('container', id);
  return real;
}

async function update(job: Job<Wanted>): Promise<void> {
  const { properties, previous } = job.context as typeof job.context & { previous?: Properties };
  const dropped = Object.keys(headersOf(previous, OWN)).map((name) => [name, '']);
  await look(job);
  await setAccountMetadata(job);
  await send(job.cloud, 'POST', pathOf(job.id), {
    ...(Object.fromEntries(dropped) as Headers),
    ...headersOf(properties, OWN),
  });
}

/** Why its objects must not be deleted with it, if so. */
async function whyNotPurged(job: Job<Wanted>): Promise<string | undefined> {
  if (!job.state['owned']) return 'it had some before this resource took it over, so it is never purged';
  if (!job.wanted.PurgeOnDelete) return 'PurgeOnDelete is not set';
  const other = await otherStack(job);
  return other && `the stack ${other} had it first, so it is not purged`;
}

async function remove(job: Job<Wanted>): Promise<void> {
  const { cloud, id } = job;
  if (await isLeftToAnother(job)) return;
  const why = await whyNotPurged(job);
  if (why)
    await cloud.delete(SWIFT, pathOf(id)).catch((error: unknown) => {
      if (!hasStatus(error, 409)) throw error;
      throw new Error(`The container "${id}" has objects, and ${why}. Empty it, or retain it`);
    });
  else await purge(job, id);
  await forgetHolders(job);
}

async function read(job: Job<Wanted>): Promise<void> {
  const [real, wanted] = [await look(job), headersOf(job.context.properties, OWN)];
  Object.assign(job.attributes, addressesOf(await job.cloud.endpoint(SWIFT), job.id));
  for (const acl of differingAcls(wanted, real)) job.drift[acl] = real[acl.toLowerCase()] ?? null;
  const metadata = Object.entries((job.wanted['X-Container-Meta'] ?? {}) as Data).map(([key, value]) => {
    const name = `x-container-meta-${key.toLowerCase().replaceAll('_', '-')}`;
    const isSame = real[name] === wanted[name];
    return { key, isSame, value: isSame ? value : KEY.test(name) ? null : (real[name] ?? null) };
  });
  if (metadata.some(({ isSame }) => !isSame))
    job.drift['X-Container-Meta'] = Object.fromEntries(metadata.map(({ key, value }) => [key, value]));
}

function factsOf(real: Headers): Data {
  const shown = Object.fromEntries(Object.entries(real).filter(([name]) => !KEY.test(name)));
  const [ObjectCount, BytesUsed] = ['object-count', 'bytes-used'].map(
    (one) => real[`x-container-${one}`] ?? '0',
  );
  return { ObjectCount, BytesUsed, HeadContainer: shown, show: shown };
}

const base = baseType(SWIFT, {
  type: 'OS::Swift::Container',
  description: 'A container of objects.',
  properties: PROPERTIES,
  attributes: {
    DomainName: attribute('string', 'The host in its URL.'),
    WebsiteURL: attribute('string', 'Its URL.', { mirrors: 'name' }),
    RootURL: attribute('string', 'The URL of its account.'),
    ObjectCount: attribute('string', 'How many objects it has, as text.', LIVE),
    BytesUsed: attribute('string', 'How many bytes they have, as text.', LIVE),
  },
  checks: [checkName, ...[...OWN, ACCOUNT].map(checkHeaders)],
  // As in Heat. With a name of the user's, the replacement would be the same container.
  replaces: ({ properties, previous }) =>
    !properties.string('name') &&
    !identical(
      fromJs(headersOf(properties, [...OWN, ACCOUNT])),
      fromJs(headersOf(previous, [...OWN, ACCOUNT])),
    ),
});

export const container: OpenStackType = {
  ...base,
  attributes: {
    ...base.attributes,
    HeadContainer: { type: 'map', description: 'Its headers, but for keys.' },
  },
  create: action(PROPERTIES, create),
  update: action(PROPERTIES, update, true),
  delete: action(PROPERTIES, remove),
  read: action(PROPERTIES, read),
  adopt: action<Wanted>(PROPERTIES, async (job) => {
    await look(job);
    await hold(job, job.id);
    // An archive of Calor's says for itself whose the objects are.
    if (stored<{ holder: string }>(job.context.state).holder === undefined) job.state['owned'] = job.id;
    Object.assign(job.attributes, addressesOf(await job.cloud.endpoint(SWIFT), job.id));
  }),
  attribute: async ({ openstack: cloud, physicalId: id = '' }, name) =>
    fromJs(factsOf(await cloud.remember(`container ${id}`, 0, () => look({ cloud, id })))[name]),
  simulate(context) {
    const id = context.physicalId ?? (context.properties.string('name') || generatedName({ context }));
    const facts = factsOf(headersOf(context.properties, OWN));
    const addresses = addressesOf('https://swift.invalid/v1/AUTH_simulated', id);
    return { physicalId: id, attributes: attributesFrom({ ...addresses, ...facts }) };
  },
};
