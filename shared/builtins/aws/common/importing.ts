// An adopt of an abandoned stack's data is a handover. An import is not, so it takes no other stack's resource.
import type { JsonObject, Outcome, ResourceContext } from '../../../plugin.ts';
import { isObject } from './documents.ts';
import { STACK_NAME_TAG, STACK_TAG, type Tags } from './ownership.ts';

const KEY = 'calor:import';

/** The `resource_data` that marks an adopt as an import. It may take from the stacks with these IDs. */
export function importState(takeFrom: readonly string[]): JsonObject {
  return { [KEY]: takeFrom };
}

/** `undefined` if this is not an import. */
export function takesFrom({ state }: ResourceContext): readonly string[] | undefined {
  return isObject(state) ? (state[KEY] as readonly string[] | undefined) : undefined;
}

/** An adopt calls this before it writes its own tags. */
export function checkUnclaimed(context: ResourceContext, tags: Tags): void {
  const [allowed, id] = [takesFrom(context), tags[STACK_TAG]];
  if (!allowed || id === undefined || id === context.owner || allowed.includes(id)) return;
  throw new Error(
    `"${context.physicalId}" belongs to the Calor stack "${tags[STACK_NAME_TAG] ?? id}". ` +
      `If that stack was abandoned, or its import failed, pass --take-from ${id}`,
  );
}

/** Drops the mark once the adopt is done, or it would travel with the stack when that is abandoned. */
export function withoutImportState(context: ResourceContext, outcome: Outcome): Outcome {
  return outcome.done && takesFrom(context) ? { ...outcome, state: outcome.state ?? {} } : outcome;
}
