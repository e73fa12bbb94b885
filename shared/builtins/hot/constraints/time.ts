import { CronPattern } from 'croner';

const DATE = String.raw`(?<year>\d{4})(?:(?:-(?<month>\d\d?)|(?<packedMonth>\d\d)(?!$))(?:(?:-(?<day>\d\d?)|(?<packedDay>\d\d))`;
const TIME = String.raw`(?:[ T](?<hour>\d\d)(?::?(?<minute>\d\d))?(?::?(?<second>\d\d?)(?:[.,]\d+)?)?(?:Z|(?<zoneSign>[-+])(?<zoneHour>\d\d):?(?<zoneMinute>\d\d)?)?)?`;
const ISO_8601 = new RegExp(`^${DATE}${TIME})?)?$`);

// JavaScript knows some old names that the time zone database does not have.
const FOREIGN_ZONE =
  /^(?:(?!CET|EET|EST|GMT|HST|MET|MST|PRC|ROC|ROK|UCT|UTC|WET)[a-z]{3}|SystemV\/.*|US\/Pacific-New|[^a-z].*)$/i;

const LONGEST_CRON = 1_000;

/** Milliseconds since the epoch; `undefined` if the text is no ISO 8601 time. With no zone, it is UTC. */
export function isoTime(text: string): number | undefined {
  const parts = ISO_8601.exec(text)?.groups;
  if (!parts) return undefined;
  const part = (name: string): number => Number(parts[name] ?? 0);
  const month = Number(parts.month ?? parts.packedMonth ?? 1) - 1;
  const date = new Date(0);
  date.setUTCFullYear(part('year'), month, Number(parts.day ?? parts.packedDay ?? 1));
  const zoneMinutes = part('zoneHour') * 60 + part('zoneMinute');
  if (part('year') === 0 || date.getUTCMonth() !== month || zoneMinutes >= 24 * 60) return undefined;
  if (part('hour') > 23 || part('minute') > 59 || part('second') > 59) return undefined;
  const minute = part('minute') + (parts.zoneSign === '-' ? zoneMinutes : -zoneMinutes);
  return date.setUTCHours(part('hour'), minute, part('second'));
}

export function isTimezone(text: string): boolean {
  if (FOREIGN_ZONE.test(text)) return false;
  try {
    new Intl.DateTimeFormat('en', { timeZone: text }).resolvedOptions();
    return true;
  } catch {
    return false;
  }
}

export function isCronExpression(text: string): boolean {
  if (text.length > LONGEST_CRON || /[:?+]|[\dL]W|\dL|#L/i.test(text)) return false;
  // The parser lacks Heat's `L5` (the last Friday), `R` (at random) and steps beyond a field's range.
  const fields = text
    .replace(/\bL(\d)\b/gi, '$1#L')
    .replace(/\bR\b/gi, '*')
    .replace(/\/0*[1-9]\d*/g, '/1')
    .trim()
    .split(/\s+/);
  if (fields.length > 6) return false;
  // Heat's sixth field is the seconds, which the parser wants first.
  const ordered = [...fields.slice(5), ...fields.slice(0, 5)].join(' ');
  try {
    return Boolean(new CronPattern(ordered, undefined, { sloppyRanges: true }));
  } catch {
    return false;
  }
}
