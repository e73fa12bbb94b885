// The chain of actions that set an operation's length: each is the last thing that the next one waited for.
import { groupBy } from '../../shared/values/groups.ts';
import { failedByItself, type Span } from './operations.ts';
import { parentOf, TOP, type Tree } from './tree.ts';

/** These run against the direction of dependencies. */
const BACKWARDS = /^(DELETE|SUSPEND)$/;
/** Sorts after every event's ID. */
const UNFINISHED = '~';

interface CriticalPath {
  /** In order. A nested stack's span is followed by the path through it. */
  readonly spans: readonly Span[];
  /** Some of its resources are no longer in the stack, so what they waited for is judged by time alone. */
  readonly guessed: boolean;
}

function endOf(span: Span): string {
  return span.end?.id ?? UNFINISHED;
}

function lastToEnd(spans: readonly Span[]): Span | undefined {
  // Of those still running, the one that began last has the longest chain behind it.
  const isLater = (a: Span, b: Span): boolean => (endOf(a) === endOf(b) ? a.id > b.id : endOf(a) > endOf(b));
  return spans.reduce<Span | undefined>(
    (last, span) => (!last || isLater(span, last) ? span : last),
    undefined,
  );
}

function actionBehind({ hook, action }: Span): string {
  return hook?.replace(/^\w+-/, '').toUpperCase() ?? action;
}

/** Looks through the resources that the operation left alone, to what they in turn depend on. */
function awaitedBy(span: Span, spansOf: ReadonlyMap<string, readonly Span[]>, tree: Tree): Span[] {
  const direction = BACKWARDS.test(actionBehind(span)) ? 'requiredBy' : 'requires';
  const reached = new Set([span.key]);
  for (const key of reached)
    if (key === span.key || !spansOf.has(key))
      for (const next of tree.get(key)?.[direction] ?? []) reached.add(next);
  return [...reached].flatMap((key) => spansOf.get(key) ?? []);
}

function chainThrough(siblings: readonly Span[], tree: Tree): Span[] {
  const spansOf = groupBy(siblings, ({ key }) => key);
  const before = (span: Span): Span | undefined => {
    const candidates = tree.get(span.key) ? awaitedBy(span, spansOf, tree) : siblings;
    // An update deletes what it has replaced only when all the rest is done.
    const phase =
      actionBehind(span) === 'DELETE' ? siblings.filter((other) => actionBehind(other) !== 'DELETE') : [];
    return lastToEnd([...candidates, ...phase].filter((other) => endOf(other) < span.id));
  };
  const chain: Span[] = [];
  // What a failure cut short ends last, but it was the failure that ended the operation.
  const last = lastToEnd(siblings.filter(failedByItself)) ?? lastToEnd(siblings);
  for (let span = last; span; span = before(span)) chain.push(span);
  return chain.reverse();
}

/** `tree` is the stack as it is now. `scope` is the nested stack to start from. */
export function criticalPath(spans: readonly Span[], tree: Tree, scope = TOP): CriticalPath {
  const levels = groupBy(spans, ({ key }) => parentOf(key));
  let guessed = false;
  const through = (siblings: readonly Span[]): Span[] => {
    const chain = chainThrough(siblings, tree);
    guessed ||= chain.slice(1).some(({ key }) => !tree.get(key));
    return chain.flatMap((span) => {
      const during = (levels.get(span.key) ?? []).filter(({ id }) => id > span.id && id < endOf(span));
      return [span, ...through(during)];
    });
  };
  const path = through(levels.get(scope) ?? []);
  return { spans: path, guessed };
}
