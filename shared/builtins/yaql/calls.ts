// Finds the function that a call means, and runs it.
import { didYouMean, quote } from '../../plugin.ts';
import { fail, Failure, located } from './common/failure.ts';
import { kindOfItem, type Item } from './common/items.ts';
import { deeper, spend, spendOn } from './common/meter.ts';
import type { Lambda, Scope } from './common/scope.ts';
import { fit, keywordsOf, type Overload, type Site } from './common/signature.ts';
import type { Arguments, Call, Expression } from './common/syntax.ts';
import { LIBRARY, REFUSED } from './library/index.ts';

const STEPS_FOR_AN_OVERLOAD = 4;

let callDepth = 0;

function callDefined(name: string, body: Lambda, { positional, pairs }: Arguments, scope: Scope): Item {
  const keywords = keywordsOf(pairs) ?? fail(`the keyword arguments of ${name}() must have plain names`);
  const args = positional.map((one) => scope.evaluate(one ?? fail(`an argument of ${name}() is left out`)));
  const named = new Map(Array.from(keywords, ([keyword, value]) => [keyword, scope.evaluate(value)]));
  callDepth = deeper(callDepth);
  try {
    return body(args, named);
  } finally {
    callDepth--;
  }
}

function usage(name: string, { form, parameters }: Overload): string {
  const names = parameters.map(([label, one]) =>
    one.takes !== 'one' ? `${label}...` : one.absent ? `[${label}]` : label,
  );
  return form === 'function'
    ? `${name}(${names.join(', ')})`
    : `${names[0]}.${name}(${names.slice(1).join(', ')})`;
}

function unknown(name: string): Failure {
  const reason = REFUSED.get(name);
  if (reason)
    return new Failure(`${name}() is refused: it ${reason}, and a template's results must be repeatable`);
  return new Failure(`there is no function ${quote(name)}`, undefined, didYouMean(name, LIBRARY.keys()));
}

function callLibrary(name: string, args: Arguments, scope: Scope, isMethod: boolean): Item {
  const overloads = LIBRARY.get(name);
  if (!overloads) throw unknown(name);
  const values = new Map<Expression, Item>();
  const site: Site = {
    scope,
    valueOf(expression) {
      let item = values.get(expression);
      if (item === undefined) {
        values.set(expression, (item = scope.evaluate(expression)));
        spendOn(item);
      }
      return item;
    },
  };
  for (const overload of overloads) {
    if (overload.form === (isMethod ? 'function' : 'method')) continue;
    spend(STEPS_FOR_AN_OVERLOAD + args.positional.length + args.pairs.length);
    const fitted = fit(overload, args, site);
    if (fitted) return overload.run(fitted, scope);
  }
  const kinds = [...values.values()].slice(0, 5).map(kindOfItem).join(', ');
  const forms = new Set(overloads.map((overload) => usage(name, overload)));
  const message = `no ${isMethod ? 'method' : 'function'} ${name}() takes these arguments${kinds && ` (${kinds})`}`;
  throw new Failure(message, undefined, `Write ${[...forms].join(' or ')}`);
}

/** With a receiver, even a null one, it is a call of a method. */
export function invoke({ name, args, offset }: Call, scope: Scope, receiver?: Item): Item {
  try {
    if (receiver !== undefined) {
      const positional = [{ kind: 'constant', value: receiver } as const, ...args.positional];
      return callLibrary(name, { positional, pairs: args.pairs }, scope, true);
    }
    const defined = scope.definedFunction(name);
    return defined ? callDefined(name, defined, args, scope) : callLibrary(name, args, scope, false);
  } catch (error) {
    throw located(error, offset);
  }
}
