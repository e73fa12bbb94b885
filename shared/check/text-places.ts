// The properties that hold text although their schemas cannot say so, and those that are handed on to
// a nested stack, whose templates will say.
import { convertProperties } from '../definition/convert-properties.ts';
import type { ResourceType } from '../definition/resource-plugin.ts';
import { inheritedEnvironment } from '../environment/registry.ts';
import { referredResource, writtenProperty } from '../builtins/common/types/definitions.ts';
import { Diagnostics } from '../values/diagnostics.ts';
import { writtenFor } from '../template/parameters.ts';
import { asWritten, partOf, textsWritten, type Spelled, type Spelling } from '../values/spelling.ts';
import type { ParameterType } from '../template/template.ts';
import { identical, isList, isMap, type PartialMap, type PartialValue } from '../values/values.ts';
import type { Subject } from './inputs.ts';
import type { Tree } from './tree.ts';
import { implementationOf } from './types.ts';

/** The path to the properties of a group's members. */
const MEMBER_PROPERTIES = new Map([
  ['OS::Heat::ResourceGroup', ['resource_def', 'properties']],
  ['OS::Heat::AutoScalingGroup', ['resource', 'properties']],
  ['OS::Heat::ResourceChain', ['resource_properties']],
]);

/** The maps of text of OpenStack's services. */
const METADATA = ['metadata', 'X-Container-Meta'];

function inner({ value, spelling }: Spelled, key: string | number): Spelled {
  return { value: partOf(value, key) ?? null, spelling: partOf(spelling, key) };
}

/** Changes the members that have a spelling. */
function changed(
  whole: Spelled,
  change: (member: Spelled, key: string | number) => PartialValue,
): PartialValue {
  const each = (member: PartialValue, key: string | number): PartialValue =>
    partOf(whole.spelling, key) === undefined ? member : change(inner(whole, key), key);
  const { value } = whole;
  if (isList(value)) return value.map(each);
  return isMap(value) ? new Map([...value].map(([key, member]) => [key, each(member, key)])) : value;
}

/** Takes from `converted` only the scalars that became text. */
function textsFrom(given: Spelled, converted: PartialValue | undefined): PartialValue {
  if (typeof given.spelling !== 'string')
    return changed(given, (member, key) => textsFrom(member, partOf(converted, key)));
  return typeof converted === 'string' ? asWritten(given, () => true) : given.value;
}

/** A group tells its outdated members by their definitions, so those must already hold the text. */
function memberProperties(
  tree: Tree,
  subject: Subject,
  type: PartialValue | undefined,
  given: Spelled,
): PartialValue {
  const { stack, resource } = subject;
  if (typeof type !== 'string' || !isMap(given.value)) return given.value;
  const environment = inheritedEnvironment(stack.environment, resource.name, undefined);
  const member = { name: '', type, at: resource.at, dependsOn: [] };
  const plugin = new Diagnostics().attempt(() => implementationOf(tree, environment, member))?.plugin;
  if (!plugin) return given.value;
  const { spelling } = given;
  const value = withTexts(tree, { stack, resource: member, plugin }, { value: given.value, spelling });
  const reporter = { constraints: new Map(), isSecret: () => false, report() {} };
  return textsFrom({ value, spelling }, convertProperties(value, plugin.properties, reporter, { spelling }));
}

/** An input of a software config is text unless it has another type. */
function isText(input: PartialValue | undefined): boolean {
  return (partOf(input, 'type') ?? 'String') === 'String';
}

function inputValues({ stack, resource }: Subject, given: Spelled): PartialValue {
  const config = stack.hasResource(resource.name) && referredResource(stack, resource.name, 'config');
  const inputs = config ? writtenProperty(stack, config, 'inputs') : null;
  return changed(given, (member, name) => {
    const input = isList(inputs) ? inputs.find((one) => partOf(one, 'name') === name) : undefined;
    // If the config is out of sight, "no" may be meant for a Boolean, which as text would be true.
    return isText(input) && (config || typeof member.value !== 'boolean')
      ? writtenFor('string', member)
      : member.value;
  });
}

/** The properties with their text as it was written, wherever converting them to their schemas would miss it. */
export function withTexts(tree: Tree, subject: Subject, given: Spelled<PartialMap>): PartialMap {
  if (given.spelling === undefined) return given.value;
  const { plugin, resource } = subject;
  const [definition, properties] = MEMBER_PROPERTIES.get(plugin.type) ?? [];
  const isHeat = plugin.type.startsWith('OS::Heat::');
  return changed(given, (property, name) => {
    if (name === definition && properties) {
      const type = partOf(property.value, 'type');
      return changed(property, (part, key) =>
        key === properties ? memberProperties(tree, subject, type, part) : part.value,
      );
    }
    if (plugin.type === 'OS::Heat::Value')
      return writtenFor(given.value.get('type') as ParameterType | undefined, property);
    if (isHeat && name === 'input_values') return inputValues(subject, property);
    if (isHeat && name === 'inputs') {
      return changed(property, (input) =>
        changed(input, (part, key) =>
          key === 'default' && isText(input.value) ? writtenFor('string', part) : part.value,
        ),
      );
    }
    const isMetadata = !isHeat && resource.type.startsWith('OS::') && METADATA.includes(String(name));
    return isMetadata ? textsWritten(property) : property.value;
  }) as PartialMap;
}

/** The spelling of the properties that a group gives its members. */
export function memberSpelling({ type }: ResourceType, spelling: Spelling | undefined): Spelling | undefined {
  return MEMBER_PROPERTIES.get(type)?.reduce(
    (whole: Spelling | undefined, key) => partOf(whole, key),
    spelling,
  );
}

/** The spelling of a map that a nested type has picked out of its properties. A user's plugin gives a copy. */
export function spellingWithin(whole: Spelled, part: PartialMap): Spelling | undefined {
  const { value } = whole;
  if (isMap(value) && identical([...value.keys()], [...part.keys()])) return whole.spelling;
  for (const key of isMap(whole.spelling) ? whole.spelling.keys() : []) {
    const found = spellingWithin(inner(whole, key), part);
    if (found !== undefined) return found;
  }
  return undefined;
}
