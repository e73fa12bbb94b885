import type { Expression, FunctionCall, PartialValue, Value } from '../../../plugin.ts';
import { valueOf, writtenList, type Behaviour } from '../../common/functions/arguments.ts';

/** A function whose argument is written as a list with one item for each of `names`. */
export function withItems<const Names extends readonly string[]>(
  names: Names,
  result: (call: FunctionCall, values: { readonly [K in keyof Names]: PartialValue }) => Value,
  read = valueOf,
): Behaviour {
  const items = (call: FunctionCall): readonly Expression[] =>
    writtenList(call, `[${names.join(', ')}]`, names.length);
  return {
    validate: (call) => void items(call),
    result: (call) =>
      result(call, items(call).map((item) => read(call, item)) as { [K in keyof Names]: PartialValue }),
  };
}
