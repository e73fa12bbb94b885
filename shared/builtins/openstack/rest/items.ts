// Reads and writes the items of a collection, and finds one by its name.
import { isUuid, type Json } from '../../../plugin.ts';
import { segment, type Call, type OpenStack, type Query } from '../client/client.ts';
import { BadName, gone, unlessMissing } from '../client/errors.ts';
import { IMAGE, KEY_PAIR, SERVER, type Kind } from './kinds.ts';

/** A JSON object whose members are left out where they are `undefined`. */
export type Data = { readonly [name: string]: Json | undefined };
export type Item = Data & { readonly id: string };

/** Long enough for the members of a group to share one reading. */
const CATALOGUE_SECONDS = 20;

export function pathOf({ path }: Kind, id: string): string {
  return `${path}/${segment(id)}`;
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
export async function called(cloud: OpenStack, kind: Kind, name: string): Promise<Item[]> {
  // Nova takes a pattern.
  const filter = kind === SERVER ? `^${name.replace(/[^\w-]/gu, '.+')}$` : name;
  return (await list(cloud, kind, { name: filter })).filter((item) => item['name'] === name);
}

async function candidates(cloud: OpenStack, kind: Kind, name: string): Promise<Item[]> {
  if (kind.isCatalogue) {
    const all = await cloud.remember(`all of ${kind.path}`, CATALOGUE_SECONDS, () => list(cloud, kind));
    const found = [all.filter(({ id }) => id === name), all.filter((item) => item['name'] === name)].find(
      (some) => some.length > 0,
    );
    if (found) return found;
  }
  // Only Keystone, flavors and key pairs have IDs that are not UUIDs.
  const mayBeId = isUuid(name) || kind.service === 'identity' || kind.isCatalogue || kind === KEY_PAIR;
  const byId = mayBeId ? await show(cloud, kind, name) : undefined;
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

/** A UUID is taken on trust: the service that is given it will say if it is wrong. */
export async function idOf(cloud: OpenStack, kind: Kind, name: string): Promise<string> {
  if (kind === KEY_PAIR || (isUuid(name) && !kind.isCatalogue)) return name;
  return (await find(cloud, kind, name)).id;
}

/** Drops what is remembered of an item that has been made, renamed or deleted. */
export function forget(cloud: OpenStack, kind: Kind): void {
  if (kind === IMAGE || kind.isCatalogue) cloud.forget(kind.path);
}
