// What a template will look up outside its stack.
import { StackDefinition, type DefinitionParts } from '../definition/stack-definition.ts';
import {
  isSecure,
  LOOKUP_NOUNS,
  needsCloud,
  type Lookup,
} from '../builtins/cloudformation/format/lookups.ts';
import { Diagnostics, type Position } from '../values/diagnostics.ts';
import type { Expression } from '../template/expression.ts';
import { entriesOf, expressionsOf, testsOf } from '../template/template.ts';

export const LOOKUP_CLOUD_HINT =
  'Pass --cloud aws to read it with your own credentials, or --simulate to rehearse the stack';

export interface Need {
  readonly lookup: Lookup;
  readonly at: Position;
  readonly place: 'condition' | 'resource' | 'metadata' | 'output';
  readonly resource?: string;
}

/**
 * Evaluates what a deployment would, with no resources, and notes each lookup. With `everyCondition`, that
 * includes the rules and the conditions that nothing uses.
 */
export function surveyLookups(parts: DefinitionParts, everyCondition = false): Need[] {
  const needs: Need[] = [];
  let where: Pick<Need, 'place' | 'resource'> = { place: 'condition' };
  const stack = new StackDefinition({
    ...parts,
    lookUp(lookup, at) {
      needs.push({ ...where, lookup, at });
      return parts.lookUp?.(lookup, at);
    },
  });
  const ignored = new Diagnostics();
  const visit = (expression: Expression | undefined, place: Need['place'], resource?: string): void => {
    if (!expression) return;
    where = { place, resource };
    stack.validate(expression, ignored);
    ignored.attempt(() => stack.evaluate(expression));
  };
  const isOn = (condition: Expression | undefined): boolean => {
    where = { place: 'condition' };
    return !condition || ignored.attempt(() => stack.condition(condition)) === true;
  };
  const { conditions, rules = [], resources, outputs } = stack.template;
  if (everyCondition)
    for (const test of [...conditions.values(), ...rules.flatMap(testsOf)]) visit(test, 'condition');
  for (const resource of entriesOf(resources)) {
    if (!isOn(resource.condition)) continue;
    for (const expression of expressionsOf(resource))
      visit(expression, expression === resource.metadata ? 'metadata' : 'resource', resource.name);
  }
  for (const { condition, value, exportName } of entriesOf(outputs)) {
    if (!isOn(condition)) continue;
    visit(value, 'output');
    // An export's name must stay the same for as long as the definition does, as a condition must.
    visit(exportName, 'condition');
  }
  return needs;
}

export function checkLookups(needs: readonly Need[], refusesCloud: boolean, found: Diagnostics): void {
  for (const { lookup, at, place } of needs) {
    if (refusesCloud && needsCloud(lookup))
      found.error('needs-cloud', `${LOOKUP_NOUNS[lookup.kind]} is in the cloud`, at, LOOKUP_CLOUD_HINT);
    if (!isSecure(lookup) || (place !== 'metadata' && place !== 'output')) continue;
    found.error(
      'exposed-secret',
      `A ${lookup.kind} reference cannot be in ${place === 'output' ? 'an output' : 'metadata'}, where whoever reads the stack would see the secret`,
      at,
      "Pass the secret's name, and read the secret where it is used",
    );
  }
}
