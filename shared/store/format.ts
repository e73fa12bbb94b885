// Every stored body starts with the version of its format.

export const FORMAT_VERSION = 2;

export function versioned(payload: string): string {
  return `${FORMAT_VERSION}:${payload}`;
}

export function formatOf(body: string): number {
  const [, digits] = /^([1-9]\d*):/.exec(body) ?? [];
  if (Number(digits) <= FORMAT_VERSION) return Number(digits);
  const cause = digits ? `is in format ${digits}, from a newer Calor` : 'is damaged';
  throw new Error(`Stored data ${cause}; this release reads formats up to ${FORMAT_VERSION}`);
}

/** The payload of a body. A record in an older format is brought up to date once it is decoded: see migrations.ts. */
export function unversioned(body: string): string {
  return body.slice(String(formatOf(body)).length + 1);
}
