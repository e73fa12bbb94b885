// A provider template that takes the place of another type must be usable wherever that type is.
import type { Subject } from '../definition/inputs.ts';
import { declared, type PropertyType, type TypeSchema } from '../definition/resource-plugin.ts';
import { withoutMapping } from '../environment/registry.ts';
import { Diagnostics } from '../values/diagnostics.ts';
import type { Tree } from './tree.ts';
import { implementationOf, type Implementation } from './types.ts';

function fits(original: PropertyType, provided: PropertyType): boolean {
  if (original === provided || original === 'any') return true;
  // A template has one kind of number, and its json parameters take lists too.
  return (original === 'integer' && provided === 'number') || (original === 'list' && provided === 'map');
}

function* misfits(original: TypeSchema, provider: TypeSchema): Generator<string> {
  for (const [name, { required, type }] of Object.entries(original.properties)) {
    const provided = declared(provider.properties, name);
    if (!provided && required) yield `it has no parameter for the required property "${name}"`;
    if (provided && !fits(type, provided.type))
      yield `its parameter "${name}" is a ${provided.type}, not a ${type}`;
  }
  for (const [name, { required }] of Object.entries(provider.properties)) {
    if (required && !declared(original.properties, name))
      yield `its extra parameter "${name}" has no default`;
  }
  for (const name of Object.keys(original.attributes)) {
    if (name !== 'show' && !declared(provider.attributes, name))
      yield `it has no output for the attribute "${name}"`;
  }
}

export function checkStandIn(tree: Tree, subject: Subject & Implementation, diagnostics: Diagnostics): void {
  const { stack, plugin, file, hop } = subject;
  if (file === undefined || !hop) return;
  const environment = { ...stack.environment, registry: withoutMapping(stack.environment.registry, hop.key) };
  // A type that exists only through this mapping has nothing to live up to.
  const original = new Diagnostics().attempt(() =>
    implementationOf(tree, environment, { type: hop.from, at: hop.at }),
  );
  if (!original || original.plugin.acceptsAnyProperty || original.plugin.acceptsAnyStandIn) return;
  for (const problem of misfits(original.plugin, plugin)) {
    diagnostics.error('bad-stand-in', `${file} cannot stand in for ${hop.from}: ${problem}`, hop.at);
  }
}
