// What the three kinds of group share: their members' definitions and attributes.
import pMap from 'p-map';
import {
  EMPTY_MAP,
  follow,
  identical,
  LIMITS,
  type AttributeSchema,
  type ChildView,
  type Member,
  type MemberDefinition,
  type NestedPlugin,
  type Properties,
  type ValidationContext,
  type Value,
  type ValueMap,
} from '../../../plugin.ts';

const CONCURRENT_READS = 16;

/** Members of one definition differ by their index at most, so validating a few is enough. */
export const MEMBERS_VALIDATED = 5;

export const REFS: AttributeSchema = { type: 'list', description: "The members' references." };
export const REFS_MAP: AttributeSchema = { type: 'map', description: "The members' references, by name." };
export const BY_NAME: AttributeSchema = {
  type: 'map',
  description: 'The attribute that the path names, of each member, by member name.',
};

/** A group is referred to by the ID of its nested stack. */
export const groupReference: NestedPlugin['referenceId'] = (_attributes, child) => ({ value: child.id });

/** Reads a map with `type`, `properties` and `metadata`. */
export function memberFrom(resource: Properties): MemberDefinition {
  const { partial } = resource;
  return {
    type: resource.string('type') ?? '',
    properties: partial.get('properties') ?? EMPTY_MAP,
    metadata: partial.get('metadata') ?? EMPTY_MAP,
  };
}

export function hasDefinition({ definition }: Pick<Member, 'definition'>, wanted: MemberDefinition): boolean {
  return (
    definition.type === wanted.type &&
    identical(definition.properties ?? EMPTY_MAP, wanted.properties ?? EMPTY_MAP) &&
    identical(definition.metadata ?? EMPTY_MAP, wanted.metadata ?? EMPTY_MAP)
  );
}

export function checkMemberCount(context: ValidationContext, property: string): void {
  const count = context.properties.number(property) ?? 0;
  if (count > LIMITS.resourcesInStack) {
    context.error(`${property} is past the limit of ${LIMITS.resourcesInStack} resources`, property);
  }
}

async function references(child: ChildView): Promise<ValueMap> {
  return new Map((await child.members()).map(({ name, referenceId }) => [name, referenceId]));
}

/** One attribute of every member, by member name. `path` starts with the attribute's name. */
export async function attributeByName(child: ChildView, path: readonly Value[]): Promise<ValueMap | null> {
  const [attribute, ...rest] = path;
  // Asking for all of a group's attributes reads this one with no path, and must not fail.
  if (attribute === undefined) return null;
  if (typeof attribute !== 'string')
    throw new Error("The path must start with the name of the members' attribute");
  const read = async ({ name }: Member) => [name, await child.attribute(name, attribute, rest)] as const;
  return new Map(await pMap(await child.members(), read, { concurrency: CONCURRENT_READS }));
}

export async function attributeList(child: ChildView, path: readonly Value[]): Promise<Value> {
  const byName = await attributeByName(child, path);
  return byName && [...byName.values()];
}

/** `refs` and `refs_map`; any other name lists that attribute of each member. */
export async function groupAttribute(child: ChildView, name: string, path: readonly Value[]): Promise<Value> {
  if (name === 'refs') return follow([...(await references(child)).values()], path) ?? null;
  if (name === 'refs_map') return follow(await references(child), path) ?? null;
  return attributeList(child, [name, ...path]);
}
