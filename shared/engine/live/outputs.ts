import type { Datum } from '../../definition/node-data.ts';
import type { Expression } from '../../template/expression.ts';
import { entriesOf, type OutputDefinition } from '../../template/template.ts';
import { isTemplateError } from '../../values/diagnostics.ts';
import { longOnes, scrub } from '../../values/secrets.ts';
import { isKnown } from '../../values/values.ts';
import type { LiveStack, StoredStack } from './live-stack.ts';

export const UNDECLARED_READ = 'A function read a resource that it did not declare as a dependency';

/** The value of an expression, given the resources as they are now. */
export async function evaluateNow(
  live: LiveStack,
  expression: Expression,
  condition?: Expression,
): Promise<Datum> {
  const { definition } = live;
  try {
    if (condition && !(await live.resolve(() => definition.condition(condition)))) return { value: null };
    await live.provideAll(await live.resolve(() => definition.references(expression)));
    const { value, ...secrecy } = await live.resolve(() => definition.evaluate(expression));
    return isKnown(value) ? { value, ...secrecy } : { error: UNDECLARED_READ };
  } catch (error) {
    if (!isTemplateError(error)) throw error;
    return { error: scrub(error.message, longOnes(definition.secretSources ?? [])) };
  }
}

export async function outputDefinitions(live: StoredStack): Promise<OutputDefinition[]> {
  return live.resolve(() => entriesOf(live.definition.template.outputs));
}

export async function evaluateOutputs(live: StoredStack): Promise<Map<string, Datum>> {
  const outputs = new Map<string, Datum>();
  for (const { name, value, condition } of await outputDefinitions(live))
    outputs.set(name, await evaluateNow(live, value, condition));
  return outputs;
}
