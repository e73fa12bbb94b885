// An operation as rows: a resource each, under the nested stack that holds it.
import { groupBy } from '../../shared/values/groups.ts';
import type { Operation, Span } from './operations.ts';
import { ancestorsOf, isInside, parentOf } from './tree.ts';

export interface Row {
  readonly key: string;
  readonly depth: number;
  readonly spans: readonly Span[];
}

export function rowsOf({ spans }: Operation, scope: string): Row[] {
  const spansOf = groupBy(spans, ({ key }) => key);
  // A nested stack may be at work under a resource that an earlier operation began.
  const keys = new Set([...spansOf.keys()].flatMap((key) => [...ancestorsOf(key), key]));
  const children = groupBy(
    [...keys].filter((key) => isInside(key, scope)),
    parentOf,
  );
  const under = (parent: string, depth: number): Row[] =>
    (children.get(parent) ?? []).flatMap((key) => [
      { key, depth, spans: spansOf.get(key) ?? [] },
      ...under(key, depth + 1),
    ]);
  return under(scope, 0);
}

export function lengthOf({ start, end }: Pick<Span, 'start' | 'end'>, now: number): number {
  return Math.max(0, (end?.at ?? now) - start);
}

/** The stretch of time to draw: the operation's, or that of the nested stack's part in it. */
export function extentOf(
  operation: Operation,
  scope: string,
  now: number,
): { start: number; length: number } {
  const own = operation.spans.filter(({ key }) => key === scope);
  const { start } = own[0] ?? operation;
  const { end } = own.at(-1) ?? operation;
  // The browser's clock may be behind the server's.
  const present = operation.spans.reduce((latest, span) => Math.max(latest, span.end?.at ?? span.start), now);
  return { start, length: Math.max(1, lengthOf({ start, end }, present)) };
}
