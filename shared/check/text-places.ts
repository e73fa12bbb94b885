// The properties that hold text although their schemas cannot say so, and those that are handed on to
// a nested stack, whose templates will say.
import { convertProperties } from '../definition/convert-properties.ts';
import type { Subject } from '../definition/inputs.ts';
import { isNested, type ResourceType } from '../definition/resource-plugin.ts';
import { inheritedEnvironment } from '../environment/registry.ts';
import { Diagnostics } from '../values/diagnostics.ts';
import {
  asWritten,
  mapSpelled,
  partOf,
  spelledPart,
  type Spelled,
  type Spelling,
} from '../values/spelling.ts';
import { identical, isMap, type PartialMap, type PartialValue } from '../values/values.ts';
import type { Tree } from './tree.ts';
import { implementationOf } from './types.ts';

function memberPath(plugin: ResourceType): readonly string[] | undefined {
  return isNested(plugin) ? plugin.memberProperties : undefined;
}

/** Takes from `converted` only the scalars that became text. */
function textsFrom(given: Spelled, converted: PartialValue | undefined): PartialValue {
  if (typeof given.spelling !== 'string')
    return mapSpelled(given, (member, key) => textsFrom(member, partOf(converted, key)));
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

/** The properties with their text as it was written, wherever converting them to their schemas would miss it. */
export function withTexts(tree: Tree, subject: Subject, given: Spelled<PartialMap>): PartialMap {
  if (given.spelling === undefined) return given.value;
  const [definition, properties] = memberPath(subject.plugin) ?? [];
  return mapSpelled(given, (property, name) => {
    if (name === definition && properties) {
      const type = partOf(property.value, 'type');
      return mapSpelled(property, (part, key) =>
        key === properties ? memberProperties(tree, subject, type, part) : part.value,
      );
    }
    const texts = tree.plugins.extensions.map((one) =>
      one.asWritten?.(subject, String(name), property, given.value),
    );
    return texts.find((text) => text !== undefined) ?? property.value;
  }) as PartialMap;
}

/** The spelling of the properties that a group gives its members. */
export function memberSpelling(plugin: ResourceType, spelling: Spelling | undefined): Spelling | undefined {
  return memberPath(plugin)?.reduce((whole: Spelling | undefined, key) => partOf(whole, key), spelling);
}

/** The spelling of a map that a nested type has picked out of its properties. A user's plugin gives a copy. */
export function spellingWithin(whole: Spelled, part: PartialMap): Spelling | undefined {
  const { value } = whole;
  if (isMap(value) && identical([...value.keys()], [...part.keys()])) return whole.spelling;
  for (const key of isMap(whole.spelling) ? whole.spelling.keys() : []) {
    const found = spellingWithin(spelledPart(whole, key), part);
    if (found !== undefined) return found;
  }
  return undefined;
}
