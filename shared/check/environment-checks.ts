// Constraints that only the environment can answer.
import { ifKnown } from '../definition/interruptions.ts';
import type { StackDefinition } from '../definition/stack-definition.ts';
import type { Diagnostics } from '../values/diagnostics.ts';
import type { ConstraintPlugin, ParameterSchema } from '../template/template.ts';
import { quote } from '../values/text.ts';
import { isList } from '../values/values.ts';

/** A nested stack may be given what its parent has just made, so its values are checked where they are used. */
export function checkAgainstEnvironment(
  stack: StackDefinition,
  { name, hidden, at }: ParameterSchema,
  check: ConstraintPlugin['check'],
  diagnostics: Diagnostics,
): void {
  const value =
    stack.parentResource || stack.location.simulated ? undefined : ifKnown(() => stack.parameter(name));
  const { parameters, parameterDefaults } = stack.environment;
  const place = (parameters.get(name) ?? parameterDefaults.get(name))?.at ?? at;
  for (const item of value === undefined ? [] : isList(value) ? value : [value]) {
    const phrase = check(item);
    if (phrase === undefined) continue;
    if (hidden)
      diagnostics.error(
        'hidden-value',
        `Parameter "${name}": the environment does not know its value`,
        place,
      );
    else diagnostics.error('bad-parameter', `Parameter "${name}": ${quote(item)} ${phrase}`, place);
  }
}
