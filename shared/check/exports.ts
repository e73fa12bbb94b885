// What a template exports to other stacks.
import type { StackDefinition } from '../definition/stack-definition.ts';
import { entriesOf, type OutputDefinition } from '../template/template.ts';
import { Diagnostics } from '../values/diagnostics.ts';
import { scalarText } from '../values/text.ts';
import { isList, isMap, kindOf, UNKNOWN } from '../values/values.ts';

const EXPORT_NAME = /^[\w.:-]{1,255}$/;

/** The enabled outputs that are exported, by export name. One whose name is not known yet has no entry. */
export function exportsOf(
  stack: StackDefinition,
  found: Diagnostics,
): { outputs: Map<string, OutputDefinition>; isComplete: boolean } {
  const outputs = new Map<string, OutputDefinition>();
  let isComplete = true;
  for (const output of entriesOf(stack.template.outputs)) {
    const { exportName, condition, value } = output;
    if (!exportName) continue;
    const refuse = (problem: string, at = exportName.at): void =>
      found.error('bad-export', `Output "${output.name}" cannot be exported: ${problem}`, at);
    const isOn = !condition || found.attempt(() => stack.condition(condition));
    if (isOn === false) continue;
    const given = found.attempt(() => stack.evaluate(exportName).value) ?? UNKNOWN;
    const name = scalarText(given);
    const shape = new Diagnostics().attempt(() => stack.evaluate(value).value);
    if (stack.references(exportName, found).length > 0) refuse('the name cannot come from a resource');
    else if (isOn !== true || given === UNKNOWN) isComplete = false;
    else if (isList(shape) || isMap(shape)) refuse(`its value must be text, not ${kindOf(shape)}`, value.at);
    else if (name === undefined || !EXPORT_NAME.test(name))
      refuse('the name must have 1 to 255 letters, digits, ":", "-", "_" and "."');
    else if (outputs.has(name)) refuse(`output "${outputs.get(name)?.name}" has the same export name`);
    else outputs.set(name, output);
  }
  return { outputs, isComplete };
}
