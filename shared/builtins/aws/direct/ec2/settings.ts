// Properties that can change in place: how each is read, compared and written.
import { fromJs, identical, type Value } from '../../../../plugin.ts';
import type { Job } from './job.ts';

export interface Setting<Item, P, V> {
  /** What it is when the template leaves it out. Without one, it is then not checked. */
  readonly default?: V;
  /** The real value, or the wanted one if they differ only in spelling. */
  read(item: Item, job: Job<P>): V | undefined | Promise<V | undefined>;
  /** Safe to repeat. Left out where the type writes several properties together. */
  write?(item: Item, job: Job<P>, value: V | undefined): Promise<unknown>;
}

export type Settings<Item, P> = { readonly [Name in keyof P]?: Setting<Item, P, NonNullable<P[Name]>> };

export function same(a: unknown, b: unknown): boolean {
  return identical(fromJs(a), fromJs(b));
}

export function sameMembers(a: readonly unknown[], b: readonly unknown[]): boolean {
  const isIn = (list: readonly unknown[]) => (item: unknown) => list.some((other) => same(item, other));
  return a.every(isIn(b)) && b.every(isIn(a));
}

/** Those of these properties that an update changes. */
export function changed<P, Name extends keyof P>(
  { wanted, previous }: Pick<Job<P>, 'wanted' | 'previous'>,
  names: readonly Name[],
): Name[] {
  return names.filter((name) => !same(wanted[name], previous[name]));
}

function entriesOf<Item, P>(settings: Settings<Item, P>): [keyof P & string, Setting<Item, P, unknown>][] {
  return Object.entries(settings) as [keyof P & string, Setting<Item, P, unknown>][];
}

export async function driftOf<Item, P>(
  settings: Settings<Item, P>,
  item: Item,
  job: Job<P>,
): Promise<Record<string, Value>> {
  const drift: Record<string, Value> = {};
  for (const [name, setting] of entriesOf(settings)) {
    const wanted = job.wanted[name] ?? setting.default;
    if (wanted === undefined) continue;
    const real = await setting.read(item, job);
    if (!same(real, wanted)) drift[name] = fromJs(real);
  }
  return drift;
}

/** Writes what the call that made the item could not set. */
export async function writeMissing<Item, P>(
  settings: Settings<Item, P>,
  item: Item,
  job: Job<P>,
): Promise<void> {
  for (const [name, setting] of entriesOf(settings)) {
    const wanted = job.wanted[name];
    if (wanted !== undefined && setting.write && !same(await setting.read(item, job), wanted))
      await setting.write(item, job, wanted);
  }
}

/** Does not look first, since what EC2 shows may be behind. */
export async function writeChanged<Item, P>(
  settings: Settings<Item, P>,
  item: Item,
  job: Job<P>,
): Promise<void> {
  for (const [name, setting] of entriesOf(settings)) {
    const wanted = job.wanted[name] ?? setting.default;
    if (!same(wanted, job.previous[name] ?? setting.default)) await setting.write?.(item, job, wanted);
  }
}
