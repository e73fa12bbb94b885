// YAML 1.1's rules for unquoted scalars, as Heat applies them: `y`, `1e3` and dates stay text.
// No pattern here repeats a group, which would exhaust the stack on a very long scalar.
import { mistake, type Position } from './diagnostics.ts';
import { LIMITS } from './limits.ts';
import type { Scalar } from './values.ts';

const NULL = /^(?:~|null|Null|NULL|)$/;
const TRUE = /^(?:yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(?:no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const INTEGER = /^[-+]?(?:0b[01_]+|0x[\da-fA-F_]+|0[0-7_]*|[1-9][\d_]*(?::[\d:]*)?)$/;
const FLOAT =
  /^(?:[-+]?\d[\d_]*\.[\d_]*(?:[eE][-+]\d+)?|\.\d[\d_]*(?:[eE][-+]\d+)?|[-+]?\d[\d_]*:[\d:]*\.[\d_]*|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;
const NOT_BASE_60 = /:(?![0-5]?\d(?!\d))/;

/** The names of YAML's own tags that `taggedScalar` reads. */
export const SCALAR_TYPES = ['str', 'timestamp', 'null', 'int', 'float', 'bool'] as const;

/** Throws a `TemplateError`, placed at `at`, for an integer that is past the limit. */
export function plainScalar(text: string, at?: Position): Scalar {
  if (NULL.test(text)) return null;
  if (TRUE.test(text)) return true;
  if (FALSE.test(text)) return false;
  const isInteger = INTEGER.test(text);
  if (!(isInteger || FLOAT.test(text)) || NOT_BASE_60.test(text)) return text;
  return (isInteger ? integerOf(text, at) : floatOf(text)) ?? text;
}

/** A scalar under one of YAML's own tags, such as `int`; `undefined` if it does not fit. */
export function taggedScalar(type: string, text: string, at?: Position): Scalar | undefined {
  if (type === 'str' || type === 'timestamp') return text;
  if (type === 'null') return null;
  if (type === 'int') return integerOf(text, at);
  if (type === 'float') return floatOf(text);
  if (type !== 'bool') return undefined;
  const word = text.toLowerCase();
  return TRUE.test(word) || (FALSE.test(word) ? false : undefined);
}

function unsigned(text: string): string {
  return text.replaceAll('_', '').replace(/^[-+]/, '').trim();
}

function integerOf(text: string, at: Position | undefined): bigint | undefined {
  const digits = unsigned(text);
  const tooLong = (): Error =>
    mistake(
      'limit',
      `An integer is past the limit of ${LIMITS.integerDigits} digits`,
      at,
      'Put it in quotes',
    );
  if (digits.length > LIMITS.integerDigits) throw tooLong();
  let size: bigint;
  if (/^0[0-7]+$/.test(digits)) size = BigInt(`0o${digits}`);
  else if (/^(?:0|0b[01]+|0o[0-7]+|0x[\da-fA-F]+)$/.test(digits)) size = BigInt(digits);
  else if (/^[1-9][\d:]*$/.test(digits) && !/:(?!\d)/.test(digits)) {
    size = digits.split(':').reduce((sum, part) => sum * 60n + BigInt(part), 0n);
  } else return undefined;
  if (digits.startsWith('0x') && String(size).length > LIMITS.integerDigits) throw tooLong();
  return text.startsWith('-') ? -size : size;
}

function floatOf(text: string): number | undefined {
  const digits = unsigned(text).toLowerCase();
  if (digits === '.nan' || digits === 'nan') return NaN;
  const sign = text.startsWith('-') ? -1 : 1;
  if (/^(?:\.inf|inf|infinity)$/.test(digits)) return sign * Infinity;
  let size = 0;
  let weight = 1;
  // Summing from the smallest place rounds as Heat does.
  for (const part of digits.split(':').toReversed()) {
    size += /^[\d.e+-]+$/.test(part) ? Number(part) * weight : NaN;
    weight *= 60;
  }
  return Number.isNaN(size) ? undefined : sign * size;
}
