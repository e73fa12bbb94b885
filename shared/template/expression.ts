import type { Position } from '../values/diagnostics.ts';
import type { Secrecy } from '../values/marks.ts';
import type { Spelling } from '../values/spelling.ts';
import type { PartialValue } from '../values/values.ts';

/** Part of a template with its function calls picked out. Nothing is evaluated until it is asked for. */
export type Expression = LiteralExpression | ListExpression | MapExpression | CallExpression;

interface BaseExpression {
  readonly at: Position;
  /** Where its key is, for a member of a map that starts on a later line. */
  readonly keyAt?: Position;
  /** Its value goes where every scalar is text, so those with a spelling of their own keep it. */
  readonly keepsSpelling?: boolean;
}

export interface LiteralExpression extends BaseExpression, Secrecy {
  readonly kind: 'literal';
  /** A scalar, unless the engine built the expression from a computed value. */
  readonly value: PartialValue;
  readonly spelling?: Spelling;
}

export interface ListExpression extends BaseExpression {
  readonly kind: 'list';
  readonly items: readonly Expression[];
}

export interface MapExpression extends BaseExpression {
  readonly kind: 'map';
  readonly entries: ReadonlyMap<string, Expression>;
}

export interface CallExpression extends BaseExpression {
  readonly kind: 'call';
  readonly name: string;
  readonly argument: Expression;
}

export function literal(value: PartialValue, at: Position, secret = false): LiteralExpression {
  return secret ? { kind: 'literal', at, value, secret } : { kind: 'literal', at, value };
}

/** The text that an expression is, if that is written out. */
export function writtenText(expression: Expression | undefined): string | undefined {
  return expression?.kind === 'literal' && typeof expression.value === 'string'
    ? expression.value
    : undefined;
}

/** The expressions directly inside this one. */
export function partsOf(expression: Expression): Iterable<Expression> {
  if (expression.kind === 'list') return expression.items;
  if (expression.kind === 'map') return expression.entries.values();
  return expression.kind === 'call' ? [expression.argument] : [];
}

/** The place of the part at `path`, or of the nearest part around it that was written out. */
export function positionIn(expression: Expression, path: readonly (string | number)[]): Position {
  let found = expression;
  for (const step of path) {
    let inner: Expression | undefined;
    if (found.kind === 'map') inner = found.entries.get(String(step));
    if (found.kind === 'list') inner = found.items[Number(step)];
    if (!inner) break;
    found = inner;
  }
  return found.keyAt ?? found.at;
}
