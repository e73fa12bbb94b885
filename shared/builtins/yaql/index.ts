// YAQL, the query language of HOT's `yaql` function. docs/yaql.md describes it.
import { mistake, type Value } from '../../plugin.ts';
import { fromValue, toValue } from './common/convert.ts';
import { Failure } from './common/failure.ts';
import { Dict } from './common/items.ts';
import { metered, pastLimit } from './common/meter.ts';
import { evaluateWith } from './evaluator.ts';
import { parse } from './parser.ts';

function reported<T>(opening: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    // Sequences can be stacked on one another at run time, out of sight of the count of levels.
    if (error instanceof RangeError && error.message.includes('call stack')) throw pastLimit('nested calls');
    if (!(error instanceof Failure)) throw error;
    const place = error.offset === undefined ? '' : ` at offset ${error.offset}`;
    throw mistake('yaql', `${opening}${place}: ${error.message}`, undefined, error.hint);
  }
}

const BAD_SYNTAX = 'The YAQL expression is not valid';

/** Checks the syntax only. Throws a `yaql` or `limit` mistake with no position. */
export function checkYaql(expression: string): void {
  reported(BAD_SYNTAX, () => parse(expression));
}

/** Evaluates with `$` set to `{data: data}`. Throws a `yaql` or `limit` mistake with no position. */
export function evaluateYaql(expression: string, data: Value): Value {
  const parsed = reported(BAD_SYNTAX, () => parse(expression));
  return reported('The YAQL expression fails', () => {
    const root = new Dict([['data', fromValue(data)]]);
    return metered(() => toValue(evaluateWith(parsed, root)));
  });
}
