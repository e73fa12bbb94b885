// The template that generated expressions are evaluated in.
import { HOT } from '../../shared/builtins/hot/format/versions.ts';
import { jsonText } from '../../shared/values/text.ts';
import { fromJs, type Value } from '../../shared/values/values.ts';

/** What became of one expression. A refusal is of the whole template; an error is of its output alone. */
export type Outcome =
  | { readonly kind: 'value'; readonly value: Value }
  | { readonly kind: 'refused' | 'error'; readonly message: string };

export const FILES: Readonly<Record<string, string>> = { 'note.txt': 'a,b X é\n' };

const PARAMETERS = {
  text: { type: 'string', default: 'a,b' },
  count: { type: 'number', default: 1 },
  flag: { type: 'boolean', default: true },
  names: { type: 'comma_delimited_list', default: 'a,b,X' },
  data: { type: 'json', default: { a: 'X', list: ['b', 'ab'], map: { X: 'a', b: 2 }, none: null } },
};

/** The `value` of each resource, all of which are `OS::Heat::Value`. */
export const RESOURCE_VALUES: Readonly<Record<string, unknown>> = {
  word: 'ab',
  words: ['X', 'a', 'b'],
  table: { a: 'b', list: ['a', 'X'], map: { b: 'X' } },
};

export function outputName(index: number): string {
  return `o${index}`;
}

/** A template with an output for each expression. */
export function templateText(version: string, expressions: readonly Value[]): string {
  const resources = Object.entries(RESOURCE_VALUES).map(
    ([name, value]) => [name, { type: 'OS::Heat::Value', properties: { value } }] as const,
  );
  const outputs = expressions.map(
    (value, index) => [outputName(index), new Map([['value', value]])] as const,
  );
  const conditions = { always: true, never: { not: 'always' } };
  return jsonText(
    fromJs({
      heat_template_version: version,
      parameters: PARAMETERS,
      conditions: version >= HOT.newton ? conditions : undefined,
      resources: Object.fromEntries(resources),
      outputs: new Map(outputs),
    }),
  );
}
