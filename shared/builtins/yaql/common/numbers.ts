// Arithmetic as Python does it, on exact integers and floats.
import { fail } from './failure.ts';
import { checkedInteger } from './meter.ts';

export type Numeric = bigint | number;

export function toFloat(value: Numeric): number {
  const float = Number(value);
  return typeof value === 'bigint' && !Number.isFinite(float)
    ? fail('an integer is too large for a float')
    : float;
}

export function magnitude(value: bigint): bigint {
  return value < 0n ? -value : value;
}

/** The remainder takes the sign of the divisor. */
export function modulo(a: bigint, b: bigint): bigint {
  return ((a % b) + b) % b;
}

export function floorDivide(a: bigint, b: bigint): bigint {
  return (a - modulo(a, b)) / b;
}

/** Divides by a positive integer; a half goes to the even neighbour. */
export function roundedDivide(a: bigint, b: bigint): bigint {
  const floor = floorDivide(a, b);
  const twice = 2n * modulo(a, b);
  return twice > b || (twice === b && floor % 2n !== 0n) ? floor + 1n : floor;
}

/** A finite float times 10 to the `places`, rounded from its exact value. */
export function scaled(value: number, places: number): bigint {
  const bits = new BigUint64Array(Float64Array.of(Math.abs(value)).buffer)[0] ?? 0n;
  const stored = bits >> 52n;
  const mantissa = BigInt.asUintN(52, bits) | (stored > 0n ? 1n << 52n : 0n);
  const exponent = (stored > 0n ? stored : 1n) - 1075n;
  const power = 10n ** BigInt(Math.abs(places));
  const above = (mantissa << (exponent > 0n ? exponent : 0n)) * (places > 0 ? power : 1n);
  const below = (1n << (exponent < 0n ? -exponent : 0n)) * (places < 0 ? power : 1n);
  return roundedDivide(value < 0 ? -above : above, checkedInteger(below));
}

export function isNegative(value: Numeric): boolean {
  return value < 0 || Object.is(value, -0);
}

function floatModulo(a: number, b: number): number {
  const remainder = a % b;
  if (remainder === 0) return b < 0 ? -0 : 0;
  return remainder < 0 === b < 0 ? remainder : remainder + b;
}

const ARITHMETIC = new Map<string, [(a: bigint, b: bigint) => bigint, (a: number, b: number) => number]>([
  ['+', [(a, b) => a + b, (a, b) => a + b]],
  ['-', [(a, b) => a - b, (a, b) => a - b]],
  ['*', [(a, b) => a * b, (a, b) => a * b]],
  ['/', [floorDivide, (a, b) => a / b]],
  ['mod', [modulo, floatModulo]],
]);

export function arithmetic(operator: string, a: Numeric, b: Numeric): Numeric | undefined {
  const [onIntegers, onFloats] = ARITHMETIC.get(operator) ?? [];
  if (!onIntegers || !onFloats) return undefined;
  if ((operator === '/' || operator === 'mod') && Number(b) === 0) fail('division by zero');
  if (typeof a === 'bigint' && typeof b === 'bigint') return checkedInteger(onIntegers(a, b));
  return onFloats(toFloat(a), toFloat(b));
}
