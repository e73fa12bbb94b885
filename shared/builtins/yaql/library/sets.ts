import { chained, each, ItemSet } from '../common/items.ts';
import { ANY, COLLECTION, either, func, method, rest, SET, type Overload } from '../common/signature.ts';
import { spread } from './lists.ts';

export function union(a: ItemSet, b: ItemSet): ItemSet {
  return new ItemSet(each(chained([a, b])));
}

export function difference(a: ItemSet, b: ItemSet): ItemSet {
  return new ItemSet(a.members().filter((member) => !b.has(member)));
}

export function isSubset(a: ItemSet, b: ItemSet): boolean {
  return a.members().every((member) => b.has(member));
}

const TWO_SETS = { left: SET, right: SET };

export const SETS: readonly Overload[] = [
  func('set', { items: rest(ANY) }, ({ items }) => new ItemSet(spread(items))),
  method('toSet', { collection: COLLECTION }, ({ collection }) => new ItemSet(each(collection))),
  either('len', { set: SET }, ({ set }) => BigInt(set.size)),
  method('add', { set: SET, items: rest(ANY) }, ({ set, items }) => union(set, new ItemSet(items))),
  method('remove', { set: SET, items: rest(ANY) }, ({ set, items }) => difference(set, new ItemSet(items))),
  method('union', TWO_SETS, ({ left, right }) => union(left, right)),
  method('intersect', TWO_SETS, ({ left, right }) => difference(left, difference(left, right))),
  method('difference', TWO_SETS, ({ left, right }) => difference(left, right)),
  method('symmetricDifference', TWO_SETS, ({ left, right }) =>
    union(difference(left, right), difference(right, left)),
  ),
];
