// The operators that evaluate both their sides.
import { compareText, isNumber } from '../../../plugin.ts';
import { fail } from '../common/failure.ts';
import {
  areEqual,
  chained,
  contains,
  Dict,
  isCollection,
  isList,
  isTrue,
  ItemSet,
  kindOfItem,
  type Item,
} from '../common/items.ts';
import { checkCount, reserveText, spend, spendOn, spendOnSearch } from '../common/meter.ts';
import { arithmetic } from '../common/numbers.ts';
import { compareTimes, timeArithmetic, Timespan } from '../common/time.ts';
import { occursIn, Regex } from './regex.ts';
import { difference, isSubset, union } from './sets.ts';

const ITEMS_COPIED_IN_A_STEP = 4;

/** Below, at or above zero; NaN where neither comes first, as with two sets that only overlap. */
export function compare(a: Item, b: Item): number {
  if (a === null || b === null) return Number(a !== null) - Number(b !== null);
  if (isNumber(a) && isNumber(b)) return a < b ? -1 : a > b ? 1 : a >= b ? 0 : NaN;
  if (typeof a === 'string' && typeof b === 'string') {
    spendOn(a);
    return compareText(a, b);
  }
  if (a instanceof ItemSet && b instanceof ItemSet)
    return isSubset(a, b) || isSubset(b, a) ? a.size - b.size : NaN;
  return compareTimes(a, b) ?? fail(`${kindOfItem(a)} cannot be compared with ${kindOfItem(b)}`);
}

function reserveItems(count: number): void {
  checkCount(count);
  spend(count / ITEMS_COPIED_IN_A_STEP);
}

function combine(a: Item, b: Item): Item | undefined {
  if (typeof a === 'string' && typeof b === 'string') {
    reserveText(a.length + b.length);
    return a + b;
  }
  if (isList(a) && isList(b)) {
    reserveItems(a.length + b.length);
    return a.concat(b);
  }
  if (a instanceof Dict && b instanceof Dict) return new Dict([...a.entries(), ...b.entries()]);
  if (a instanceof ItemSet && b instanceof ItemSet) return union(a, b);
  return isCollection(a) && isCollection(b) ? chained([a, b]) : undefined;
}

function repeat(item: Item, count: Item): Item | undefined {
  if (typeof count !== 'bigint' && typeof count !== 'boolean') return undefined;
  if (typeof item !== 'string' && !isList(item)) return undefined;
  const times = item.length > 0 ? Math.max(0, Number(count)) : 0;
  if (typeof item === 'string') {
    reserveText(item.length * times);
    return item.repeat(times);
  }
  reserveItems(item.length * times);
  return Array.from({ length: item.length * times }, (_, index) => item[index % item.length] ?? null);
}

function isIn(a: Item, b: Item): boolean | undefined {
  if (isCollection(b)) return contains(b, a);
  if (typeof a !== 'string' || typeof b !== 'string') return undefined;
  spendOnSearch(b, a);
  return b.includes(a);
}

function matches(a: Item, b: Item, wanted: boolean): boolean | undefined {
  if (typeof a !== 'string' || (typeof b !== 'string' && !(b instanceof Regex))) return undefined;
  return occursIn(b, a) === wanted;
}

const OPERATORS = new Map<string, (a: Item, b: Item) => Item | undefined>([
  ['=', areEqual],
  ['!=', (a, b) => !areEqual(a, b)],
  ['<', (a, b) => compare(a, b) < 0],
  ['<=', (a, b) => compare(a, b) <= 0],
  ['>', (a, b) => compare(a, b) > 0],
  ['>=', (a, b) => compare(a, b) >= 0],
  ['in', isIn],
  ['=~', (a, b) => matches(a, b, true)],
  ['!~', (a, b) => matches(a, b, false)],
  ['+', combine],
  ['-', (a, b) => (a instanceof ItemSet && b instanceof ItemSet ? difference(a, b) : undefined)],
  ['*', (a, b) => repeat(a, b) ?? repeat(b, a)],
]);

export function applyBinary(operator: string, a: Item, b: Item): Item {
  if (typeof a === 'bigint') spendOn(a);
  return (
    (isNumber(a) && isNumber(b) ? arithmetic(operator, a, b) : undefined) ??
    OPERATORS.get(operator)?.(a, b) ??
    timeArithmetic(operator, a, b) ??
    fail(`"${operator}" does not apply to ${kindOfItem(a)} and ${kindOfItem(b)}`)
  );
}

export function applyUnary(operator: string, item: Item): Item {
  if (operator === 'not') return !isTrue(item);
  if (!isNumber(item) && !(item instanceof Timespan))
    fail(`"${operator}" does not apply to ${kindOfItem(item)}`);
  return operator === '+' ? item : applyBinary('*', item, -1n);
}
