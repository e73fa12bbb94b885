import type { ResourceContext } from '../../../plugin.ts';

type Source = Pick<ResourceContext, 'random'>;

const BYTES = 6;

/** A number from 0 up to, but not including, 1. */
export function randomFraction(source: Source): number {
  return source.random(BYTES).reduce((sum, byte) => sum * 256 + byte, 0) / 256 ** BYTES;
}

/** With 48 bits behind each choice, no item is favoured measurably. */
export function randomIndex(source: Source, length: number): number {
  return Math.floor(randomFraction(source) * length);
}

export function randomCharacters(source: Source, alphabet: readonly string[], count: number): string[] {
  return Array.from({ length: count }, () => alphabet[randomIndex(source, alphabet.length)] ?? '');
}
