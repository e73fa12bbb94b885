// Plugins and clouds write their own messages, which may repeat what they were given.
import { isList, isMap, MASK, type PartialValue } from './values.ts';

/** Shorter texts would mask ordinary words, and so give themselves away. */
const SHORTEST_SCRUBBED = 4;

function textsIn(value: PartialValue | undefined): string[] {
  if (isList(value) || isMap(value)) return [...value.values()].flatMap(textsIn);
  return typeof value === 'string' || typeof value === 'bigint' ? [String(value)] : [];
}

export function secretTexts(inputs: {
  readonly properties: PartialValue;
  readonly secretProperties: readonly string[];
}): string[] {
  const { properties, secretProperties } = inputs;
  return isMap(properties) ? secretProperties.flatMap((name) => textsIn(properties.get(name))) : [];
}

export function hiddenTexts(
  parameters: ReadonlyMap<string, { value: PartialValue; secret?: boolean }>,
): string[] {
  return [...parameters.values()].flatMap(({ value, secret }) => (secret ? textsIn(value) : []));
}

export function scrub(message: string, secrets: readonly string[]): string {
  return secrets
    .filter((secret) => secret.length >= SHORTEST_SCRUBBED)
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)])
    .sort((a, b) => b.length - a.length)
    .reduce((text, secret) => text.replaceAll(secret, MASK), message);
}
