// A name and its ID mean the same, so a template that goes from one to the other changes nothing.
import { createHash } from 'node:crypto';
import { declared, isUuid, type CloudLookup, type Json, type StackDefinition } from '../../../plugin.ts';
import type { OpenStack } from '../client/client.ts';
import { BadName } from '../client/errors.ts';
import { isArray, isObject, plainValue } from './fields.ts';
import { find, looksLikeId } from './items.ts';
import { kindAskedBy, type Kind } from './kinds.ts';
import type { Field, Fields } from './schema.ts';

export const ID_LOOKUP = 'openstack-id';

/** Its `type` is a constraint that asks for the kind. */
export const idLookup: CloudLookup<OpenStack> = {
  noun: 'The name',
  async read({ name, type = '', region }, access) {
    const kind = kindAskedBy(type);
    try {
      return kind
        ? { value: (await find(access(region), kind, name)).id }
        : { problem: 'is of no known kind' };
    } catch (error) {
      if (error instanceof BadName) return { problem: error.phrase };
      throw error;
    }
  },
};

/** What a simulated stack takes as the ID of a name. */
export function madeUpId(name: string): string {
  const hex = createHash('sha256').update(name).digest('hex');
  return isUuid(name) ? name : hex.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
}

function isOneItem(stack: StackDefinition, kind: Kind, names: readonly [string, string]): boolean {
  const [type] = kind.constraints ?? [];
  if (
    type === undefined ||
    (!kind.isCatalogue && looksLikeId(kind, names[0]) === looksLikeId(kind, names[1]))
  )
    return false;
  const region = stack.location.clouds?.get('openstack')?.region ?? '';
  const at = { file: stack.template.file, line: 1, column: 1 };
  const [before, after] = names.map((name) => {
    const answer = looksLikeId(kind, name)
      ? { value: name }
      : stack.lookUp({ kind: ID_LOOKUP, type, name, region }, at);
    // To guess that it is another would replace the resource.
    if (answer && 'cause' in answer) throw new Error(`The ${kind.noun} cannot be looked up: ${answer.cause}`);
    return answer && 'value' in answer ? answer.value : undefined;
  });
  return before !== undefined && before === after;
}

function isSame(
  stack: StackDefinition,
  field: Field | undefined,
  a: Json | undefined,
  b: Json | undefined,
): boolean {
  const { refersTo, items, schema = {} } = field ?? {};
  if (isArray(a) && isArray(b))
    return a.length === b.length && a.every((item, index) => isSame(stack, items, item, b[index]));
  if (isObject(a) && isObject(b))
    return Object.keys({ ...a, ...b }).every((key) => isSame(stack, declared(schema, key), a[key], b[key]));
  return (
    a === b ||
    (!!refersTo && typeof a === 'string' && typeof b === 'string' && isOneItem(stack, refersTo, [a, b]))
  );
}

/** Has each property count as unchanged if it only differs in how a name, or nothing, is written. */
export function withSameness(fields: Fields): Fields {
  const aware = (field: Field): Field => ({
    ...field,
    isSame: (before, after, stack) =>
      isSame(stack, field, plainValue(field, before), plainValue(field, after)),
  });
  return Object.fromEntries(
    Object.entries(fields).map(([name, field]) => [name, field.emptyCounts ? field : aware(field)]),
  );
}
