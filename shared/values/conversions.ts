// Numbers and booleans from text, in the spellings that Heat accepts.
import { LIMITS } from './limits.ts';
import { isNumber, type Value } from './values.ts';

const INTEGER = /^[-+]?\d+$/;
const FLOAT = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i;
const INFINITY = /^[-+]?inf(?:inity)?$/i;
const NOT_A_NUMBER = /^[-+]?nan$/i;

const TRUE_WORDS = new Set(['1', 't', 'true', 'on', 'y', 'yes']);
const FALSE_WORDS = new Set(['0', 'f', 'false', 'off', 'n', 'no']);

/** Unicode lays out each script's digits in order, from zero. */
function asciiDigit(digit: string): string {
  const code = digit.codePointAt(0) ?? 0;
  let first = code;
  while (/\p{Nd}/u.test(String.fromCodePoint(first - 1))) first--;
  return String((code - first) % 10);
}

function numberFromText(written: string): bigint | number | undefined {
  const text = written
    .trim()
    .replace(/(?!\d)\p{Nd}/gu, asciiDigit)
    .replace(/(?<=\d)_(?=\d)/g, '');
  if (INTEGER.test(text) && text.length <= LIMITS.integerDigits) return BigInt(text);
  if (FLOAT.test(text)) return Number(text);
  if (INFINITY.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  return NOT_A_NUMBER.test(text) ? NaN : undefined;
}

export function toNumber(value: Value): bigint | number | undefined {
  if (typeof value === 'string') return numberFromText(value);
  if (typeof value === 'boolean') return BigInt(value);
  return isNumber(value) ? value : undefined;
}

/** An integer, or text that spells one. A boolean counts as 0 or 1. */
export function toInteger(value: Value): bigint | undefined {
  const number = toNumber(value);
  return typeof number === 'bigint' ? number : undefined;
}

/** Python's `int()`: the same, but a float loses its fraction. */
export function truncated(value: Value): bigint | undefined {
  return typeof value === 'number' && Number.isFinite(value) ? BigInt(Math.trunc(value)) : toInteger(value);
}

export function toBoolean(value: Value): boolean | undefined {
  if (typeof value === 'boolean') return value;
  if (typeof value !== 'string' && typeof value !== 'bigint') return undefined;
  const word = String(value).trim().toLowerCase();
  if (TRUE_WORDS.has(word)) return true;
  return FALSE_WORDS.has(word) ? false : undefined;
}

/** Python's idea of false: null, false, zero, and whatever has no length. */
export function isFalsy(value: Value): boolean {
  if (value === null || typeof value !== 'object') return !value && !Number.isNaN(value);
  return ('size' in value ? value.size : value.length) === 0;
}
