// The update that has Heat retain a stack's resources, and do nothing else to them.
import { jsonText } from '../../../shared/values/text.ts';
import { Exact, identical, isMap, type Value, type ValueMap } from '../../../shared/values/values.ts';
import { member } from '../../common/replies.ts';
import { templateIn, transformed } from './documents.ts';
import { mapAt, type SourceStack } from './source.ts';

const HOT = { resources: 'resources', policy: 'deletion_policy', properties: 'properties' };
const CFN = { resources: 'Resources', policy: 'DeletionPolicy', properties: 'Properties' };
const GROUP_KEYS = ['resource', 'min_size', 'max_size'];

function keysOf(template: ValueMap): typeof HOT {
  return template.has('heat_template_version') ? HOT : CFN;
}

/** Heat deletes no external resource, and refuses a change to one. */
function isRetained(definition: Value, policy: string): boolean {
  const given = member(definition, policy);
  return given === 'Retain' || given === 'retain' || member(definition, 'external_id') !== null;
}

export function retainsAll({ template, resources }: SourceStack): boolean {
  const keys = keysOf(template);
  return resources.every(({ name }) => isRetained(member(template, keys.resources, name), keys.policy));
}

/** Any update takes a scaling group back to its `desired_capacity`. With none, it keeps its size. */
function keepingSizes(template: Value): Value {
  return transformed(template, (part, key) => {
    if (key === 'template' && typeof part === 'string') return textKeepingSizes(part);
    if (!isMap(part) || !GROUP_KEYS.every((name) => part.has(name))) return part;
    return new Map([...part].filter(([name]) => name !== 'desired_capacity'));
  });
}

function textKeepingSizes(text: string): string {
  const template = templateIn(text);
  const edited = template && keepingSizes(template);
  return edited && !identical(edited, template) ? jsonText(edited) : text;
}

/** Heat would take the new policy for a reason to run it again. A component's config has its own actions. */
function silenced(name: string, properties: ValueMap, isComponent: boolean): ValueMap {
  if (!properties.has('server'))
    throw new Error(
      `The properties of the deployment ${name} come from a function, so Heat would run it again`,
    );
  const kept = [...properties].filter(([key]) => !(isComponent && key === 'config'));
  return new Map(kept).set('actions', ['CREATE']);
}

/** Has an update fail, where it would replace a resource at any of these depths. */
function noReplacing(depth: number): object {
  return depth === 0 ? {} : { '*': { restricted_actions: 'replace', ...noReplacing(depth - 1) } };
}

function depthOf({ nested }: SourceStack): number {
  return 1 + Math.max(0, ...[...nested.values()].map(depthOf));
}

/** The body of a PATCH. `deployments` says of each of the stack's own whether it may be of a component. */
export function retainingUpdate(
  stack: SourceStack,
  files: ReadonlyMap<string, string>,
  deployments: ReadonlyMap<string, boolean>,
): object {
  const template = mapAt(keepingSizes(stack.template));
  const keys = keysOf(template);
  const retained = [...mapAt(template, keys.resources)].map(([name, definition]): [string, Value] => {
    if (isRetained(definition, keys.policy)) return [name, definition];
    const edited = new Map(mapAt(definition)).set(keys.policy, 'Retain');
    const isComponent = deployments.get(name);
    if (isComponent !== undefined)
      edited.set(keys.properties, silenced(name, mapAt(definition, keys.properties), isComponent));
    return [name, edited];
  });
  const edited = [...files].map(([name, text]) => [name, textKeepingSizes(text)] as const);
  return {
    template: new Exact(new Map(template).set(keys.resources, new Map(retained))),
    files: new Map(edited.filter(([name, text]) => text !== files.get(name))),
    environment: { resource_registry: { resources: noReplacing(depthOf(stack)) } },
    disable_rollback: true,
  };
}
