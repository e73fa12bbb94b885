// Items from template values, back to them, and as text.
import { isList as isValueList, isMap, keyText, pythonLiteral, type Value } from '../../../plugin.ts';
import { fail } from './failure.ts';
import { Dict, each, isCollection, isList, ItemSet, kindOfItem, Opaque, toList, type Item } from './items.ts';
import { checkCount, checkTextLength, deeper, joinText, spend, spendOn } from './meter.ts';

export function fromValue(value: Value): Item {
  if (isValueList(value)) return value.map(fromValue);
  if (isMap(value)) return new Dict(Array.from(value, ([key, member]) => [key, fromValue(member)]));
  return value;
}

export function toValue(result: Item): Value {
  let items = 0;
  let characters = 0;
  const convertKey = (key: Item, depth: number): string => {
    const value = convert(key, depth);
    if (isValueList(value) || isMap(value)) return fail(`${kindOfItem(key)} cannot be a key in the result`);
    return keyText(value);
  };
  const convert = (item: Item, depth: number): Value => {
    if (item instanceof Opaque) return convert(item.resultText?.() ?? itemText(item), depth);
    if (typeof item === 'string') checkTextLength((characters += item.length));
    else spendOn(item);
    const member = (one: Item): Value => {
      checkCount(++items);
      return convert(one, deeper(depth));
    };
    if (isCollection(item)) return Array.from(each(item), member);
    if (!(item instanceof Dict)) return item;
    return new Map(item.entries().map(([key, one]) => [convertKey(key, deeper(depth)), member(one)]));
  };
  return convert(result, 0);
}

const bracketed = new WeakSet<readonly Item[]>();

/** YAQL writes most lists as Python tuples, `(1, 2)`. This marks one that it writes as `[1, 2]`. */
export function inBrackets(list: readonly Item[]): readonly Item[] {
  bracketed.add(list);
  return list;
}

/** YAQL's `str()`. */
export function itemText(item: Item): string {
  return item === null || typeof item === 'boolean' ? String(item) : plainText(item);
}

/** Python's `str()`. */
export function plainText(item: Item): string {
  return typeof item === 'string' ? item : literalText(item);
}

/** Python's `repr()`. */
export function literalText(item: Item, depth = 0): string {
  spend(typeof item === 'string' ? 3 + item.length : 3);
  spendOn(item);
  if (item === null || typeof item !== 'object') return pythonLiteral(item);
  if (item instanceof Opaque) return item.text?.() ?? fail(`${item.kind} cannot become text or a result`);
  const spell = (member: Item): string => literalText(member, deeper(depth));
  if (item instanceof Dict) {
    const entries = item.entries().map(([key, value]) => `${spell(key)}: ${spell(value)}`);
    return `{${joinText(entries, ', ')}}`;
  }
  const members = toList(item).map(spell);
  const inside = joinText(members, ', ');
  if (item instanceof ItemSet) return item.size > 0 ? `frozenset({${inside}})` : 'frozenset()';
  if (!isList(item) || bracketed.has(item)) return `[${inside}]`;
  return members.length === 1 ? `(${inside},)` : `(${inside})`;
}
