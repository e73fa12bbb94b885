// OpenStack takes no idempotency token. So a new item carries a mark, and a call that may be a repeat looks for
// that before it makes another.
import type { Json } from '../../../plugin.ts';
import type { Query } from '../client/client.ts';
import { hasStatus } from '../client/errors.ts';
import { holds, isArray } from './fields.ts';
import { called, list, remove, type Data, type Item } from './items.ts';
import { noted, Wait, type Job } from './job.ts';
import type { Kind } from './kinds.ts';

/** How long a request whose answer was lost may still be at work in the cloud. A busy Neutron has taken over 40 s. */
const GRACE_SECONDS = 90;

export interface Mark {
  /** The member of the item that has it. */
  readonly field: string;
  /** Text, which the member is, or holds as an item. */
  readonly value: string;
  /** The item's name, to narrow the search. */
  readonly name?: string;
}

/** `stack-resource-suffix`. The suffix is this action's own, so such a name is a mark in itself. */
export function generatedName({ context }: Pick<Job, 'context'>, longest = 255): string {
  const suffix = context.token.slice(-12);
  return `${`${String(context.stack.identifier.name)}-${context.name}`.slice(0, longest - 13)}-${suffix}`;
}

/** `part` tells apart the items that one action makes. */
export function markText({ context }: Job<unknown>, part = ''): string {
  return `calor-${context.token}${part}`;
}

function bears(item: Item, { field, value }: Mark): boolean {
  const member = item[field];
  return (isArray(member) ? member : [member]).includes(value);
}

async function bearers({ cloud }: Job<unknown>, kind: Kind, mark: Mark): Promise<Item[]> {
  const query = { [mark.field]: mark.value };
  const items = await (mark.name ? called(cloud, kind, mark.name) : list(cloud, kind, query));
  const made = (item: Item): string => JSON.stringify(item['created_at'] ?? item['created'] ?? '');
  return items.filter((item) => bears(item, mark)).sort((a, b) => made(a).localeCompare(made(b)));
}

/** Gives what an earlier call made, if one may have. It makes another only when nothing can still be on its way. */
export async function makeOnce<T>(
  job: Job<unknown>,
  look: () => Promise<T | undefined>,
  make: () => Promise<T>,
): Promise<T> {
  const doubtedAt = job.notes['doubtedAt'];
  if (typeof doubtedAt !== 'number') return make();
  const found = await look();
  if (found !== undefined) return found;
  const seconds = GRACE_SECONDS - (job.context.now - doubtedAt) / 1000;
  if (seconds > 0) throw new Wait('Looking for what an interrupted call made', Math.min(seconds, 5));
  try {
    return await make();
  } catch (error) {
    // What is in its way may be that call's work, come very late.
    const late = hasStatus(error, 400, 409) ? await look() : undefined;
    if (late === undefined) throw error;
    return late;
  }
}

/** Makes an item that bears the mark, unless there is one. */
export async function makeMarked(
  job: Job<unknown>,
  kind: Kind,
  mark: Mark,
  make: () => Promise<Item>,
): Promise<Item> {
  const item = await makeOnce(job, async () => (await bearers(job, kind, mark))[0], make);
  if (job.notes['doubtedAt'] !== undefined) {
    const doubt = { path: kind.path, id: item.id, mark: { ...mark } };
    job.state['doubts'] = [...doubtsOf(job), doubt] as Json;
  }
  return item;
}

type Doubt = { readonly path: string; readonly id: string; readonly mark: Mark & Data };

function doubtsOf({ state }: Job<unknown>): readonly Doubt[] {
  return (state['doubts'] ?? []) as readonly Doubt[];
}

/** Deletes any twin that a very late request has made. Gives how many it found. */
export async function removeTwins(job: Job<unknown>, kind: Kind): Promise<number> {
  let count = 0;
  for (const { path, id, mark } of doubtsOf(job)) {
    const twins = path === kind.path ? (await bearers(job, kind, mark)).filter((item) => item.id !== id) : [];
    for (const twin of twins) await remove(job.cloud, kind, twin.id);
    count += twins.length;
  }
  return count;
}

/** For an item with nowhere to put a mark: it is the one of those that are `alike` that was not there before. */
export async function makeUnmarked(
  job: Job<unknown>,
  alike: () => Promise<Item[]>,
  make: () => Promise<Item>,
): Promise<Item> {
  const before = await noted(job, 'before', async () => (await alike()).map(({ id }) => id));
  return makeOnce(job, async () => (await alike()).find(({ id }) => !before.includes(id)), make);
}

export async function itemsWith({ cloud }: Job<unknown>, kind: Kind, members: Data): Promise<Item[]> {
  // Neutron refuses a filter that a collection does not have.
  const filters = Object.entries(members).filter(([key]) => key === 'name' || key.endsWith('_id'));
  const query = kind.service === 'network' ? (Object.fromEntries(filters) as Query) : {};
  return (await list(cloud, kind, query)).filter((item) => holds(item as Json, members as Json));
}
