// A stack as another service evaluated it, as far as that can be told from outside.
import { filesInMemory, type Setup } from '../../shared/check/submission.ts';
import { compile, specOf, type Source } from '../../shared/check/tree.ts';
import { StackDefinition } from '../../shared/definition/stack-definition.ts';
import { EMPTY_ENVIRONMENT } from '../../shared/environment/environment.ts';
import type { Diagnostics } from '../../shared/values/diagnostics.ts';
import { UNKNOWN, type Value } from '../../shared/values/values.ts';

export interface Known {
  readonly name: string;
  readonly source: Source;
  readonly parameters: ReadonlyMap<string, Value>;
  /** By resource. */
  readonly references: ReadonlyMap<string, string>;
}

export function definitionOf(
  { plugins, location }: Setup,
  { name, source, parameters, references }: Known,
  diagnostics: Diagnostics,
): StackDefinition {
  const settings = new Map([...parameters].map(([key, value]) => [key, { value }]));
  const spec = specOf(
    plugins,
    compile(plugins, source),
    { source: source.text, environment: { ...EMPTY_ENVIRONMENT, parameters: settings }, location },
    { diagnostics, needsValues: false },
  );
  const definition = new StackDefinition({
    ...spec,
    identifier: { project: '', name, id: UNKNOWN },
    plugins,
    files: filesInMemory(new Map(), false),
  });
  for (const [resource, value] of references) {
    const data = { name: resource, referenceId: { value }, attributeNames: [], attributes: new Map() };
    definition.setResourceData({ ...data, action: 'ADOPT', status: 'COMPLETE' });
  }
  return definition;
}
