import type { Constraint } from '../../../plugin.ts';

export function atLeast(min: bigint): Constraint[] {
  return [{ kind: 'range', min }];
}

export function between(min: bigint, max: bigint): Constraint[] {
  return [{ kind: 'range', min, max }];
}

export function oneOf(...values: string[]): Constraint[] {
  return [{ kind: 'allowed_values', values }];
}
