// Swift's API, which has headers where the other services have JSON.
import { segment, type OpenStack, type Query } from '../client/client.ts';
import { hasStatus, unlessMissing } from '../client/errors.ts';
import type { Reply } from '../client/http.ts';
import { Wait, type Job } from '../rest/job.ts';

export const SWIFT = 'object-store';

export type Headers = Readonly<Record<string, string>>;

export interface Listed {
  readonly name: string;
  readonly bytes: number;
  readonly hash: string;
  readonly last_modified: string;
}

/** As many as one call of an action deletes. */
const BATCH = 100;
/** How long a container may go on counting objects that have been deleted. */
const SETTLING_SECONDS = 120;

export function pathOf(container: string, object?: string): string {
  // Even escaped, it would make the rest the name of an object.
  if (container.includes('/')) throw new Error('The name of a container cannot have a slash');
  const own = `/${segment(container)}`;
  if (object === undefined) return own;
  // A URL would take such a name as a step. Swift reads an escaped slash as a slash.
  return /^\.\.?$/.test(object) ? `${own}%2F${object}` : `${own}/${segment(object)}`;
}

/** Swift takes the bytes of a header as UTF-8. */
export function send(
  cloud: OpenStack,
  method: string,
  path: string,
  headers: Headers = {},
  body?: string,
): Promise<Reply> {
  const bytes = Object.entries(headers).map(([name, text]) => [name, Buffer.from(text).toString('latin1')]);
  return cloud.request(SWIFT, method, path, { headers: Object.fromEntries(bytes) as Headers, body });
}

/** Of the account, with an empty path. */
export async function head(cloud: OpenStack, path: string, headers?: Headers): Promise<Headers | undefined> {
  const reply = await send(cloud, 'HEAD', path, headers).catch(unlessMissing);
  const texts = Object.entries(reply?.headers ?? {}).map(([name, bytes = '']) => [
    name,
    Buffer.from(bytes, 'latin1').toString(),
  ]);
  return reply && (Object.fromEntries(texts) as Headers);
}

/** One page of objects. A container that is gone has none. */
export async function page(cloud: OpenStack, container: string, query: Query = {}): Promise<Listed[]> {
  const call = { query: { format: 'json', ...query } };
  return (
    (await cloud.call<Listed[] | null>(SWIFT, 'GET', pathOf(container), call).catch(unlessMissing)) ?? []
  );
}

/** A cloud may give shorter pages than are asked for, so only an empty one is the last. */
export async function listing(cloud: OpenStack, container: string): Promise<Listed[]> {
  const objects: Listed[] = [];
  for (;;) {
    const marker = objects.at(-1)?.name;
    const next = await page(cloud, container, { marker });
    if (next.length === 0 || next.at(-1)?.name === marker) return objects;
    objects.push(...next);
  }
}

/** Deletes the objects, over as many calls as it takes, and then the container. */
export async function purge(job: Job<unknown>, container: string): Promise<void> {
  const { cloud, notes, context } = job;
  const note = `purged of ${container}`;
  const objects = await page(cloud, container, { limit: BATCH, marker: notes[note] as string | undefined });
  await Promise.all(objects.map(({ name }) => cloud.delete(SWIFT, pathOf(container, name))));
  notes[note] = objects.at(-1)?.name;
  if (objects.length === BATCH) throw new Wait('Its objects are being deleted', 0);
  try {
    await cloud.delete(SWIFT, pathOf(container));
  } catch (error) {
    if (!hasStatus(error, 409)) throw error;
    const since = Number((notes['emptiedAt'] ??= context.now));
    throw context.now - since < SETTLING_SECONDS * 1000 ? new Wait('Its objects are being deleted') : error;
  }
}
