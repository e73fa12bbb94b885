import pMap from 'p-map';

export const PARALLEL_CALLS = 32;

/** Works on the items, some at a time. Most lists are too short to need a queue, which costs more than their work. */
export function inParallel<T, R>(
  items: Iterable<T>,
  work: (item: T, index: number) => R | Promise<R>,
): Promise<R[]> {
  const all = [...items];
  if (all.length === 0) return Promise.resolve([]);
  return all.length > PARALLEL_CALLS
    ? pMap(all, work, { concurrency: PARALLEL_CALLS })
    : Promise.all(all.map(async (item, index) => work(item, index)));
}
