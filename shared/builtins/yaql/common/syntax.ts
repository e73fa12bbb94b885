import type { Item } from './items.ts';

export type Expression =
  | { readonly kind: 'constant'; readonly value: Item }
  | { readonly kind: 'word' | 'variable'; readonly name: string }
  | { readonly kind: 'list' | 'map'; readonly args: Arguments; readonly offset: number }
  | {
      readonly kind: 'unary';
      readonly operator: string;
      readonly operand: Expression;
      readonly offset: number;
    }
  | { readonly kind: 'group'; readonly inner: Expression }
  /** Operators applied from left to right. Flat, so that a long chain needs no deep recursion. */
  | { readonly kind: 'chain'; readonly first: Expression; readonly links: readonly Link[] }
  | Call;

export interface Call {
  readonly kind: 'call';
  readonly name: string;
  readonly args: Arguments;
  /** Absent from a call that `call()` makes. */
  readonly offset?: number;
}

export type Link =
  | { readonly operator: string; readonly right: Expression; readonly offset?: number }
  | { readonly index: Arguments; readonly offset: number };

export interface Arguments {
  /** `undefined` is a place left empty, as in `split(,1)`. */
  readonly positional: readonly (Expression | undefined)[];
  /** Each `key => value`. */
  readonly pairs: readonly (readonly [key: Expression, value: Expression])[];
}
