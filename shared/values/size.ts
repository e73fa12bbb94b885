import { mistake } from './diagnostics.ts';
import { LIMITS } from './limits.ts';
import { isList, isMap, type PartialValue } from './values.ts';

interface Size {
  readonly items: number;
  readonly text: number;
  readonly depth: number;
}

// Values share parts, so a small one can spell out to a huge one. Remembering keeps measuring linear.
const measured = new WeakMap<object, Size>();

export function sizeOf(value: PartialValue): Size {
  if (!isList(value) && !isMap(value)) {
    // Every result is measured, so this is where one from an untyped plugin is caught.
    if (value !== null && ['object', 'function', 'undefined'].includes(typeof value))
      throw new TypeError(
        'the result is not a template value: convert it with fromJs, and never return a promise',
      );
    return { items: 1, text: typeof value === 'string' ? value.length : 0, depth: 0 };
  }
  let size = measured.get(value);
  if (!size) {
    const sum = { items: 1, text: 0, depth: 1 };
    for (const [key, member] of value.entries()) {
      const { items, text, depth } = sizeOf(member);
      sum.items += items;
      sum.text += text + (typeof key === 'string' ? key.length : 0);
      sum.depth = Math.max(sum.depth, depth + 1);
    }
    measured.set(value, (size = sum));
  }
  return size;
}

/** Refuses a result of this size. A function calls it before building one that could be huge. */
export function checkResultSize({ items = 0, text = 0, depth = 0 }: Partial<Size>): void {
  const past = (limit: string): Error => mistake('limit', `The result is past the limit of ${limit}`);
  if (items > LIMITS.resultItems) throw past(`${LIMITS.resultItems} items`);
  if (text > LIMITS.resultText) throw past(`${LIMITS.resultText} characters`);
  if (depth > LIMITS.nesting) throw past(`${LIMITS.nesting} levels of nesting`);
}

/** Refuses a value that is past a limit, and gives its size otherwise. */
export function checkValueSize(value: PartialValue): Size {
  const size = sizeOf(value);
  checkResultSize(size);
  return size;
}
