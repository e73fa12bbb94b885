// Anything can be thrown, and reading it can throw in turn.

const MOST_ERRORS = 10;
/** Of an object with no message. Its other members may be a whole request, credentials included. */
const TELLING_MEMBERS = ['code', 'status', 'statusCode', 'statusText', 'reason', 'detail'];

function safely<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** `undefined` if it cannot be read. */
export function flagOf(error: unknown, name: string): unknown {
  return typeof error === 'object' && error !== null ? safely(() => Reflect.get(error, name)) : undefined;
}

function textOf(value: unknown): string {
  return ['string', 'number', 'bigint', 'boolean', 'symbol'].includes(typeof value) ? String(value) : '';
}

function outline(error: object): string {
  const members = TELLING_MEMBERS.map((name) => [name, textOf(flagOf(error, name))]);
  const told = members.filter(([, text]) => text).map((member) => member.join(' '));
  const own = safely(() => (error as { toString(): string }).toString());
  return told.join(', ') || (typeof own === 'string' && !own.startsWith('[object ') ? own : '');
}

function describe(error: unknown, seen: Set<unknown>): string {
  if (typeof error !== 'object' || error === null) return textOf(error);
  if (seen.has(error) || seen.size >= MOST_ERRORS) return '';
  seen.add(error);
  const message = textOf(flagOf(error, 'message'));
  const errors = flagOf(error, 'errors');
  const several = safely(() =>
    Array.isArray(errors) ? Array.from({ length: MOST_ERRORS }, (_, index): unknown => errors[index]) : [],
  );
  const inner = [...(several ?? []), flagOf(error, 'cause'), !message && flagOf(error, 'error')]
    .filter(Boolean)
    .map((one) => describe(one, seen))
    .filter((text) => !message.includes(text));
  return [message, [...new Set(inner)].join('; ')].filter(Boolean).join(': ') || outline(error);
}

/** What was thrown, with the causes that it does not repeat. It never throws. */
export function messageOf(error: unknown): string {
  return describe(error, new Set()) || 'an error with no message';
}
