// Dates and spans of time, counted in microseconds as Python's are.
import { isNumber } from '../../../plugin.ts';
import { fail } from './failure.ts';
import { Opaque, type Item } from './items.ts';
import { spend } from './meter.ts';
import { floorDivide, magnitude, modulo, scaled, toFloat } from './numbers.ts';

export const MICROSECONDS = {
  days: 86_400_000_000n,
  hours: 3_600_000_000n,
  minutes: 60_000_000n,
  seconds: 1_000_000n,
  milliseconds: 1_000n,
} as const;
const UNITS = new Map(Object.entries(MICROSECONDS));
const DAY = MICROSECONDS.days;
const MOST_DAYS = 999_999_999n;
const START_OF_YEAR_1 = -719_162n * DAY;
const START_OF_YEAR_10000 = 2_932_897n * DAY;
const STEPS_FOR_THE_CALENDAR = 10;

export function padded(value: bigint | number, width = 2): string {
  return String(value).padStart(width, '0');
}

/** `HH:MM:SS`, with the microseconds if there are any. */
function clockText(time: bigint): string {
  const { hours, minutes, seconds } = MICROSECONDS;
  const parts = [time / hours, (time % hours) / minutes, (time % minutes) / seconds];
  return (
    parts.map((part) => padded(part)).join(':') + (time % seconds ? `.${padded(time % seconds, 6)}` : '')
  );
}

export function wholeMicroseconds(value: number, places = 0): bigint {
  return Number.isFinite(value) ? scaled(value, places) : fail('a time must be finite');
}

export class Timespan extends Opaque {
  readonly kind = 'a timespan';

  constructor(readonly length: bigint) {
    super();
    if (magnitude(floorDivide(length, DAY)) > MOST_DAYS) fail('a timespan is too long');
  }

  override identity(): string {
    return String(this.length);
  }

  override isZero(): boolean {
    return this.length === 0n;
  }

  override text(): string {
    const days = floorDivide(this.length, DAY);
    const clock = clockText(modulo(this.length, DAY)).replace(/^0/, '');
    return days === 0n ? clock : `${days} day${magnitude(days) === 1n ? '' : 's'}, ${clock}`;
  }

  override property(name: string): Item | undefined {
    if (name === 'microseconds') return this.length;
    const unit = UNITS.get(name);
    return unit && Number(this.length) / Number(unit);
  }
}

type DateFields = Readonly<
  Record<'year' | 'month' | 'day' | 'hour' | 'minute' | 'second' | 'microsecond', number>
>;

export class DateTime extends Opaque {
  readonly kind = 'a datetime';

  /** `local` is what a clock at that offset from UTC shows, counted from 1970. */
  constructor(
    readonly local: bigint,
    readonly offset: bigint,
  ) {
    super();
    if (local < START_OF_YEAR_1 || local >= START_OF_YEAR_10000) fail('a year must be from 1 to 9999');
    if (magnitude(offset) >= DAY) fail('an offset must be less than a day');
  }

  static of(fields: DateFields, offset: bigint): DateTime {
    const date = new Date(0);
    date.setUTCFullYear(fields.year, fields.month - 1, fields.day);
    date.setUTCHours(fields.hour, fields.minute, fields.second);
    if (Number.isNaN(date.getTime())) fail('there is no such date or time');
    const made = new DateTime(BigInt(date.getTime()) * 1000n + BigInt(fields.microsecond), offset);
    const overflowed = Object.entries(made.fields).some(
      ([name, value]) => fields[name as keyof DateFields] !== value,
    );
    return overflowed ? fail('there is no such date or time') : made;
  }

  get instant(): bigint {
    return this.local - this.offset;
  }

  /** Monday is 0. */
  get weekday(): number {
    return Number(modulo(floorDivide(this.local, DAY) + 3n, 7n));
  }

  get fields(): DateFields {
    spend(STEPS_FOR_THE_CALENDAR);
    const date = new Date(Number(floorDivide(this.local, 1000n)));
    return {
      year: date.getUTCFullYear(),
      month: date.getUTCMonth() + 1,
      day: date.getUTCDate(),
      hour: date.getUTCHours(),
      minute: date.getUTCMinutes(),
      second: date.getUTCSeconds(),
      microsecond: Number(modulo(this.local, MICROSECONDS.seconds)),
    };
  }

  /** `+02:00` */
  get offsetText(): string {
    return (this.offset < 0n ? '-' : '+') + clockText(magnitude(this.offset)).replace(/:00$/, '');
  }

  private dayAndClock(separator: string): string {
    const { year, month, day } = this.fields;
    return `${padded(year, 4)}-${padded(month)}-${padded(day)}${separator}${clockText(modulo(this.local, DAY))}`;
  }

  override identity(): string {
    return String(this.instant);
  }

  override text(): string {
    return this.dayAndClock(' ') + this.offsetText;
  }

  override resultText(): string {
    return this.dayAndClock('T') + (this.fields.microsecond === 0 ? '.000000' : '');
  }

  override property(name: string): Item | undefined {
    if (name === 'utc') return new DateTime(this.instant, 0n);
    if (name === 'offset') return new Timespan(this.offset);
    if (name === 'timestamp') return Number(this.instant) / Number(MICROSECONDS.seconds);
    if (name === 'date') return new DateTime(this.local - modulo(this.local, DAY), this.offset);
    if (name === 'time') return new Timespan(modulo(this.local, DAY));
    const field = new Map(Object.entries({ ...this.fields, weekday: this.weekday })).get(name);
    return field === undefined ? undefined : BigInt(field);
  }
}

export function compareTimes(a: Item, b: Item): number | undefined {
  if (a instanceof DateTime && b instanceof DateTime) return Number(a.instant - b.instant);
  return a instanceof Timespan && b instanceof Timespan ? Number(a.length - b.length) : undefined;
}

export function timeArithmetic(operator: string, a: Item, b: Item): Item | undefined {
  if (a instanceof DateTime && b instanceof DateTime) {
    return operator === '-' ? new Timespan(a.instant - b.instant) : undefined;
  }
  if (b instanceof Timespan && (operator === '+' || operator === '-')) {
    const change = operator === '+' ? b.length : -b.length;
    if (a instanceof DateTime) return new DateTime(a.local + change, a.offset);
    return a instanceof Timespan ? new Timespan(a.length + change) : undefined;
  }
  if (!(a instanceof Timespan)) {
    return b instanceof Timespan && operator === '*' ? timeArithmetic(operator, b, a) : undefined;
  }
  if (operator === '+' && b instanceof DateTime) return timeArithmetic(operator, b, a);
  if (operator === '*' && isNumber(b)) {
    return new Timespan(typeof b === 'bigint' ? a.length * b : wholeMicroseconds(Number(a.length) * b));
  }
  if (operator !== '/' || !(isNumber(b) || b instanceof Timespan)) return undefined;
  const quotient = Number(a.length) / (toFloat(isNumber(b) ? b : b.length) || fail('division by zero'));
  return isNumber(b) ? new Timespan(wholeMicroseconds(quotient)) : quotient;
}
