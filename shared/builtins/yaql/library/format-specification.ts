// What follows the colon in a field of `format`: Python's format specification.
import { exponentText, floatText, isNumber, quote } from '../../../plugin.ts';
import { fail } from '../common/failure.ts';
import { kindOfItem, type Item } from '../common/items.ts';
import { checkDigits, reserveText, spend } from '../common/meter.ts';
import { isNegative, magnitude, scaled, toFloat, type Numeric } from '../common/numbers.ts';
import { DateTime } from '../common/time.ts';
import { formatDate } from './dates.ts';
import { lengthOf, sliceText } from './strings.ts';

const SPECIFICATION =
  /^(?:(?<fill>.)?(?<align>[<>=^]))?(?<sign>[-+ ])?(?<alternate>#)?(?<zero>0)?(?<width>\d+)?(?<grouping>[,_])?(?:\.(?<precision>\d+))?(?<type>[bcdeEfFgGnosxX%])?$/su;

type Specification = Readonly<
  Partial<
    Record<
      'fill' | 'align' | 'sign' | 'alternate' | 'zero' | 'width' | 'grouping' | 'precision' | 'type',
      string
    >
  >
>;

const RADIXES = new Map(Object.entries({ b: 2, o: 8, d: 10, n: 10, x: 16, X: 16 }));

function fixed(value: number, places: number): string {
  const digits = String(scaled(value, places)).padStart(places + 1, '0');
  return places > 0 ? `${digits.slice(0, -places)}.${digits.slice(-places)}` : digits;
}

function scientific(value: number, places: number): { mantissa: string; exponent: number } {
  let exponent = Number(value.toExponential(20).split('e')[1]);
  if (String(scaled(value, places - exponent)).length > places + 1) exponent++;
  const digits = String(scaled(value, places - exponent)).padEnd(places + 1, '0');
  return { mantissa: places > 0 ? `${digits.charAt(0)}.${digits.slice(1)}` : digits, exponent };
}

function floatDigits(value: number, { type = '', precision, alternate }: Specification): string {
  const places = Number(precision ?? 6);
  checkDigits(places * 2);
  spend(20 + places);
  const pointed = (digits: string): string => (alternate && !digits.includes('.') ? `${digits}.` : digits);
  if (type === '%') return `${floatDigits(value * 100, { type: 'f', precision, alternate })}%`;
  if (!Number.isFinite(value) || (type === '' && precision === undefined)) return floatText(value);
  if (/f/i.test(type)) return pointed(fixed(value, places));
  const significant = /e/i.test(type) ? places + 1 : Math.max(places, 1);
  const { mantissa, exponent } = scientific(value, significant - 1);
  if (/e/i.test(type)) return pointed(mantissa) + exponentText(exponent);
  const trimmed = (digits: string): string =>
    alternate ? pointed(digits) : digits.replace(/(\.\d*[1-9])0*$|\.0*$/, '$1');
  if (exponent < -4 || exponent >= significant - (type === '' ? 1 : 0))
    return trimmed(mantissa) + exponentText(exponent);
  const digits = trimmed(fixed(value, significant - 1 - exponent));
  return type === '' && !digits.includes('.') ? `${digits}.0` : digits;
}

/** Groups the digits before the point, with leading zeros up to `width`. */
function grouped(digits: string, mark: string, radix: number, width: number): string {
  const whole = (radix === 10 ? /^\d*/ : /^.*/).exec(digits)?.[0] ?? '';
  if (whole === '') return digits;
  const size = radix === 10 ? 3 : 4;
  const room = width - (digits.length - whole.length);
  spend(Math.max(room, whole.length));
  const padded = whole.padStart(Math.max(0, room - Math.floor((room - 1) / (size + 1))), '0');
  const marked = Array.from(padded, (digit, at) =>
    at > 0 && (padded.length - at) % size === 0 ? mark + digit : digit,
  );
  return marked.join('') + digits.slice(whole.length);
}

function pad(
  prefix: string,
  body: string,
  { fill, align, zero, width }: Specification,
  usual: string,
): string {
  const missing = Math.max(0, Number(width ?? 0) - prefix.length - lengthOf(body));
  reserveText(missing + body.length);
  const filler = (count: number): string => (fill ?? zero ?? ' ').repeat(count);
  const side = align ?? usual;
  if (side === '=') return prefix + filler(missing) + body;
  const before = side === '<' ? 0 : side === '>' ? missing : Math.floor(missing / 2);
  return filler(before) + prefix + body + filler(missing - before);
}

function formatNumber(value: Numeric, specification: Specification): string | undefined {
  const {
    type = typeof value === 'bigint' ? 'd' : '',
    sign = '-',
    alternate,
    grouping,
    precision,
    zero,
  } = specification;
  const radix = typeof value === 'bigint' ? RADIXES.get(type) : undefined;
  const usual = zero ? '=' : '>';
  if (type === 'c' && typeof value === 'bigint' && value >= 0n && value <= 0x10ffffn) {
    if (specification.sign ?? alternate ?? grouping ?? precision) return undefined;
    return pad('', String.fromCodePoint(Number(value)), specification, usual);
  }
  if (radix ? precision !== undefined : /[bcdosxX]/.test(type)) return undefined;
  if (grouping && (type === 'n' || (grouping === ',' && (radix ?? 10) !== 10))) return undefined;
  let prefix = isNegative(value) ? '-' : sign.replace('-', '');
  if (alternate && radix && radix !== 10) prefix += `0${type}`;
  let digits =
    typeof value === 'bigint' && radix
      ? magnitude(value).toString(radix)
      : floatDigits(Math.abs(toFloat(value)), specification);
  if (/[A-Z]/.test(type)) digits = digits.toUpperCase();
  if (grouping) {
    const fillsWithZeros = (specification.fill ?? zero) === '0' && (specification.align ?? usual) === '=';
    digits = grouped(
      digits,
      grouping,
      radix ?? 10,
      fillsWithZeros ? Number(specification.width ?? 0) - prefix.length : 0,
    );
  }
  return pad(prefix, digits, specification, usual);
}

function formatText(text: string, specification: Specification): string | undefined {
  const { type = 's', sign, alternate, grouping, align, precision } = specification;
  if (type !== 's' || sign || alternate || grouping || align === '=') return undefined;
  return pad('', precision ? sliceText(text, 0, Number(precision)) : text, specification, '<');
}

function formatScalar(item: Item, specification: Specification): string | undefined {
  if (typeof item === 'string') return formatText(item, specification);
  if (typeof item === 'boolean') return formatNumber(BigInt(item), specification);
  return isNumber(item) ? formatNumber(item, specification) : undefined;
}

export function applySpecification(item: Item, text: string): string {
  if (item instanceof DateTime) return formatDate(item, text);
  const specification = SPECIFICATION.exec(text)?.groups;
  return (
    (specification && formatScalar(item, specification)) ??
    fail(`the format ${quote(text)} does not apply to ${kindOfItem(item)}`)
  );
}
