// Filtering and sorting, as the lists of stacks, resources and events share them.
import { compareText } from '../../../shared/values/text.ts';
import { choice, count, text, texts } from '../../http/fields.ts';

export const PAGE_FIELDS = {
  limit: count('The most items to list.'),
  marker: text('The ID of the last item of the page before.'),
  sort_keys: texts('What to sort by. Unknown keys are ignored.'),
  sort_dir: choice(['asc', 'desc'], 'The default is asc with sort_keys, and newest first without.'),
};

/** Whether a filter is absent or names one of `values`. */
export function admits(filter: readonly string[] | undefined, ...values: (string | undefined)[]): boolean {
  return !filter || values.some((value) => value !== undefined && filter.includes(value));
}

interface State {
  readonly action: string;
  readonly status: string;
}

export function stateText({ action, status }: State): string {
  return `${action}_${status}`;
}

/** A filter may say `FAILED` or `CREATE_FAILED`. */
export function admitsStatus(filter: readonly string[] | undefined, state: State): boolean {
  return admits(filter, state.status, stateText(state));
}

export type SortKey<T> = (item: T) => string | number;

export interface Order<T> {
  readonly keys: readonly SortKey<T>[];
  readonly descending: boolean;
}

export function requestedOrder<T>(
  query: { readonly sort_keys?: readonly string[]; readonly sort_dir?: string },
  known: ReadonlyMap<string, SortKey<T>>,
): Order<T> {
  const keys = (query.sort_keys ?? []).flatMap((name) => known.get(name) ?? []);
  return { keys, descending: query.sort_dir ? query.sort_dir === 'desc' : keys.length === 0 };
}

/** The items that sort after `marker`, in order. The last key must tell any two apart. */
export function sortedAfter<T>(
  items: readonly T[],
  { keys, descending }: Order<T>,
  marker: T | undefined,
): T[] {
  const compare = (a: T, b: T): number => {
    for (const key of keys) {
      const [x, y] = [key(a), key(b)];
      const order = typeof x === 'string' ? compareText(x, String(y)) : x - Number(y);
      if (order !== 0) return descending ? -order : order;
    }
    return 0;
  };
  return items.filter((item) => marker === undefined || compare(item, marker) > 0).sort(compare);
}
