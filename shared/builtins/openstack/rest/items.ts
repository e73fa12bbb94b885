// Reads and writes the items of a collection, and finds one by its name.
import { isUuid, type Json } from '../../../plugin.ts';
import { segment, type Call, type OpenStack, type Query } from '../client/client.ts';
import { BadName, gone, hasStatus, unlessMissing } from '../client/errors.ts';
import { DOMAIN, IMAGE, KEY_PAIR, PROJECT, USER, type Kind } from './kinds.ts';

/** A JSON object whose members are left out where they are `undefined`. */
export type Data = { readonly [name: string]: Json | undefined };
export type Item = Data & { readonly id: string };

/** Long enough for the members of a group to share one reading. */
const CATALOGUE_SECONDS = 20;

export function pathOf({ path, hasUrlIds }: Kind, id: string): string {
  return `${path}/${segment(hasUrlIds ? id.slice(id.lastIndexOf('/') + 1) : id)}`;
}

function identified<T>({ idField = 'id' }: Kind, item: Data): T {
  return { ...item, id: item[idField] } as T;
}

async function exchange<T>(
  cloud: OpenStack,
  kind: Kind,
  method: string,
  path: string,
  call: Call,
): Promise<T> {
  const { service, one } = kind;
  const body = one && call.body ? { [one]: call.body } : call.body;
  const reply = (await cloud.call<Data | null>(service, method, path, { ...call, body })) ?? {};
  return identified(kind, one ? ((reply[one] ?? {}) as Data) : reply);
}

export function show<T = Item>(cloud: OpenStack, kind: Kind, id: string): Promise<T | undefined> {
  return exchange<T>(cloud, kind, 'GET', pathOf(kind, id), {}).catch(unlessMissing);
}

/** Throws if it is gone. */
export async function existing<T = Item>(cloud: OpenStack, kind: Kind, id: string): Promise<T> {
  const item = await show<T>(cloud, kind, id);
  if (!item) throw gone(kind.noun, id);
  return item;
}

export function post<T = Item>(cloud: OpenStack, kind: Kind, body: object, call?: Call): Promise<T> {
  return exchange(cloud, kind, 'POST', kind.path, { ...call, body });
}

export function put<T = Item>(
  cloud: OpenStack,
  kind: Kind,
  id: string,
  body: object,
  method = 'PUT',
): Promise<T> {
  return exchange(cloud, kind, method, pathOf(kind, id), { body });
}

export function remove(cloud: OpenStack, kind: Kind, id: string, call?: Call): Promise<void> {
  return cloud.delete(kind.service, pathOf(kind, id), call);
}

export async function list<T = Item>(cloud: OpenStack, kind: Kind, query?: Query): Promise<T[]> {
  const items = await cloud.list<Data>(kind.service, kind.listPath ?? kind.path, kind.many, query);
  return items.map((item) => identified(kind, item));
}

/** Not every service applies the filter, or applies it exactly, so the names are compared here too. */
export async function called(cloud: OpenStack, kind: Kind, name: string, more?: Query): Promise<Item[]> {
  const all = await list(cloud, kind, { ...(kind.byName?.(name) ?? { name }), ...more });
  const ignoresCase = kind.service === 'identity' || kind.service === 'dns';
  const folded = (text: Json | undefined) =>
    ignoresCase && typeof text === 'string' ? text.toLowerCase() : text;
  return all.filter((item) => folded(item['name']) === folded(name));
}

/** In Keystone a name is unique only within a domain, which `name{domain}` gives. */
async function identities(cloud: OpenStack, kind: Kind, text: string): Promise<Item[]> {
  const [, name, domain] = /^(.+)\{([^{}]+)\}$/.exec(text) ?? [];
  try {
    if (name !== undefined && domain !== undefined) {
      const domains = await identities(cloud, DOMAIN, domain);
      return domains[0] ? await called(cloud, kind, name, { domain_id: domains[0].id }) : [];
    }
    const byId = await show(cloud, kind, text);
    return byId ? [byId] : await called(cloud, kind, text);
  } catch (error) {
    // Only an administrator can look up names, but everyone knows their own.
    const { user, project } = await cloud.identity();
    const own = kind === USER ? user : kind === PROJECT ? project : undefined;
    if (hasStatus(error, 403) && own?.name === text) return [{ id: own.id, name: own.name }];
    throw error;
  }
}

export function looksLikeId(kind: Kind, name: string): boolean {
  if (kind.hasUrlIds) return /^https?:\/\/.*[^/.]$/.test(name);
  return kind.service === 'identity' ? /^[\da-f]{32}$/.test(name) : isUuid(name);
}

/** The services keep a UUID in lower case. */
function asId(kind: Kind, name: string): string {
  return kind !== KEY_PAIR && isUuid(name.toLowerCase()) ? name.toLowerCase() : name;
}

async function candidates(cloud: OpenStack, kind: Kind, name: string): Promise<Item[]> {
  if (kind.service === 'identity') return identities(cloud, kind, name);
  if (kind.isCatalogue) {
    const all = await cloud.remember(`all of ${kind.path}`, CATALOGUE_SECONDS, () => list(cloud, kind));
    const found = [all.filter(({ id }) => id === name), all.filter((item) => item['name'] === name)].find(
      (some) => some.length > 0,
    );
    if (found) return found;
  }
  // A flavor's or a key pair's ID can be any text.
  const mayBeId =
    isUuid(name.toLowerCase()) || looksLikeId(kind, name) || kind.isCatalogue || kind === KEY_PAIR;
  const byId = mayBeId ? await show(cloud, kind, asId(kind, name)) : undefined;
  if (byId || kind === KEY_PAIR) return byId ? [byId] : [];
  const all = await called(cloud, kind, name);
  const { project } = await cloud.identity();
  const own = kind.prefersOwn
    ? all.filter((item) => (item['project_id'] ?? item['tenant_id']) === project.id)
    : [];
  return own.length > 0 ? own : all;
}

/** The one item with this name or ID. */
export function find(cloud: OpenStack, kind: Kind, name: string): Promise<Item> {
  return cloud.remember(
    `${kind.service} ${kind.path} ${name}`,
    kind === IMAGE ? CATALOGUE_SECONDS : 0,
    async () => {
      const found = await candidates(cloud, kind, name);
      const [only] = found;
      if (only && found.length === 1) return only;
      const ids = found.slice(0, 5).map(({ id }) => id);
      const phrase = only
        ? `is the name of ${found.length} ${kind.noun.replace(/y$/, 'ie')}s (${ids.join(', ')}). Give the ID of the one that is meant`
        : `is not the name or the ID of any ${kind.noun} that this project can use`;
      throw new BadName(kind.noun, name, phrase, found.length);
    },
  );
}

/** An ID is taken on trust: the service that is given it will say if it is wrong. */
export async function idOf(cloud: OpenStack, kind: Kind, name: string): Promise<string> {
  if (kind === KEY_PAIR || (looksLikeId(kind, name) && !kind.isCatalogue)) return name;
  return (await find(cloud, kind, name)).id;
}

/** Drops what is remembered of an item that has been made, renamed or deleted. */
export function forget(cloud: OpenStack, kind: Kind): void {
  if (kind === IMAGE || kind.isCatalogue) cloud.forget(kind.path);
}
