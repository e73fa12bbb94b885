import { isNumber, quote } from '../../../plugin.ts';
import { fail } from '../common/failure.ts';
import { kindOfItem, type Item } from '../common/items.ts';
import { checkDigits, checkedInteger, spend, spendOn } from '../common/meter.ts';
import {
  floorDivide,
  isNegative,
  magnitude,
  modulo,
  roundedDivide,
  scaled,
  toFloat,
  type Numeric,
} from '../common/numbers.ts';
import {
  ANY,
  COUNT,
  func,
  INTEGER,
  NUMBER,
  only,
  optional,
  orNull,
  type Overload,
} from '../common/signature.ts';
import { notNegative } from './lists.ts';

/** Python allows white space round a number, and single underscores between its digits. */
function numeral(name: string, item: Item, shape: RegExp): string {
  if (typeof item !== 'string') return fail(`${name}() cannot convert ${kindOfItem(item)}`);
  spend(item.length / 4);
  const text = item.trim().replace(/(?<=\d)_(?=\d)/g, '');
  return shape.test(text) ? text : fail(`${name}() cannot read ${quote(item)}`);
}

function toInteger(item: Item): bigint {
  if (item === null || typeof item === 'boolean' || typeof item === 'bigint') return BigInt(item ?? 0);
  if (typeof item === 'number')
    return Number.isFinite(item) ? BigInt(Math.trunc(item)) : fail('int() needs a finite number');
  const text = numeral('int', item, /^[+-]?\d+$/);
  checkDigits(text.replace(/^[+-]/, '').length);
  return BigInt(text);
}

function readFloat(item: Item): number {
  if (item === null || typeof item === 'boolean') return Number(item);
  if (isNumber(item)) return toFloat(item);
  const text = numeral('float', item, /^[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|inf|infinity|nan)$/i);
  return Number(text.replace(/inf.*/i, 'Infinity'));
}

function inverse(value: bigint, modulus: bigint): bigint {
  let [a, b, x, y] = [modulo(value, modulus), modulus, 1n, 0n];
  while (b !== 0n) {
    spend(4);
    spendOn(b);
    const quotient = floorDivide(a, b);
    [a, b, x, y] = [b, a - quotient * b, y, x - quotient * y];
  }
  return a === 1n ? x : fail('the base has no inverse for this modulus');
}

function modularPower(base: Numeric, exponent: Numeric, modulus: Numeric): bigint {
  if (
    typeof base !== 'bigint' ||
    typeof exponent !== 'bigint' ||
    typeof modulus !== 'bigint' ||
    modulus === 0n
  ) {
    return fail('pow() with a modulus needs three integers, and a modulus other than zero');
  }
  const factor = (exponent < 0n ? inverse(base, magnitude(modulus)) : base) % modulus;
  let result = 1n;
  for (const bit of magnitude(exponent).toString(2)) {
    spend(2);
    spendOn(modulus);
    spendOn(result);
    spendOn(factor);
    result = (result * result * (bit === '1' ? factor : 1n)) % modulus;
  }
  return modulo(result, modulus);
}

function power(base: Numeric, exponent: Numeric): Numeric {
  if (typeof base === 'bigint' && typeof exponent === 'bigint' && exponent >= 0n) {
    if (magnitude(base) <= 1n) return exponent === 0n ? 1n : base ** (2n - (exponent % 2n));
    checkDigits((magnitude(base).toString(2).length - 1) * Math.log10(2) * Number(exponent));
    return checkedInteger(base ** exponent);
  }
  const [a, b] = [toFloat(base), toFloat(exponent)];
  const result = a === 1 ? 1 : a ** b;
  if (Number.isFinite(a) && Number.isFinite(b) && !Number.isFinite(result))
    fail('pow() has no finite real result');
  return result;
}

/** No float has a digit further than this from the point. */
const FLOAT_PLACES = 400;

function round(value: Numeric, places: number): Numeric {
  if (typeof value === 'bigint') {
    if (places >= 0) return value;
    const unit = 10n ** BigInt(Math.min(-places, String(value).length + 1));
    return checkedInteger(roundedDivide(value, unit) * unit);
  }
  if (!Number.isFinite(value) || places > FLOAT_PLACES) return value;
  spend(10);
  const kept = Math.max(places, -FLOAT_PLACES);
  return Number(`${isNegative(value) ? '-' : ''}${magnitude(scaled(value, kept))}e${-kept}`);
}

const TWO_INTEGERS = { left: INTEGER, right: INTEGER };
const SHIFT = { value: INTEGER, bitsNumber: COUNT };

export const MATH: readonly Overload[] = [
  func('int', { value: ANY }, ({ value }) => toInteger(value)),
  func('float', { value: ANY }, ({ value }) => readFloat(value)),
  func('abs', { op: NUMBER }, ({ op }) => (isNegative(op) ? -op : op)),
  func('sign', { num: NUMBER }, ({ num }) => BigInt(num > 0) - BigInt(num < 0)),
  func('pow', { a: NUMBER, b: NUMBER, c: orNull(NUMBER) }, ({ a, b, c }) =>
    c === null ? power(a, b) : modularPower(a, b, c),
  ),
  func('round', { number: NUMBER, ndigits: optional(COUNT, 0) }, ({ number, ndigits }) =>
    round(number, ndigits),
  ),
  func(
    'hex',
    { num: only((item) => typeof item === 'bigint') },
    ({ num }) => `${num < 0n ? '-' : ''}0x${magnitude(num).toString(16)}`,
  ),
  func('bitwiseAnd', TWO_INTEGERS, ({ left, right }) => checkedInteger(left & right)),
  func('bitwiseOr', TWO_INTEGERS, ({ left, right }) => checkedInteger(left | right)),
  func('bitwiseXor', TWO_INTEGERS, ({ left, right }) => checkedInteger(left ^ right)),
  func('bitwiseNot', { arg: INTEGER }, ({ arg }) => checkedInteger(~arg)),
  func('shiftBitsRight', SHIFT, ({ value, bitsNumber }) => value >> BigInt(notNegative(bitsNumber))),
  func('shiftBitsLeft', SHIFT, ({ value, bitsNumber }) => {
    if (notNegative(bitsNumber) === 0 || value === 0n) return value;
    checkDigits(bitsNumber * Math.log10(2));
    return checkedInteger(value << BigInt(bitsNumber));
  }),
];
