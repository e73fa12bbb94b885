// The attributes that a nested type reads from its stack, whether that stack exists or is only planned.
import { REACH_IN } from '../../check/attributes.ts';
import type { Datum } from '../../definition/node-data.ts';
import type { ChildView, Member, NestedPlugin, ResourceContext } from '../../definition/resource-plugin.ts';
import { encode } from '../../values/codec.ts';
import { eitherMarks, marksFrom, marksOf, secrecyOf, type Marked, type Marks } from '../../values/marks.ts';
import { textsOf } from '../../values/secrets.ts';
import { isList, isMap, type Value } from '../../values/values.ts';

/** A nested stack's resources. A planned one throws "not known yet" for what it cannot tell. */
export interface Contents {
  readonly stack: Pick<ChildView, 'id' | 'name'>;
  has(member: string): Promise<boolean>;
  members(): Promise<readonly Member[]>;
  reference(member: string): Promise<Datum>;
  attribute(member: string, name: string, path: readonly Value[]): Promise<Datum>;
}

/** `undefined` if neither the stack nor the plugin has such an attribute. */
export async function attributeWithin(
  plugin: NestedPlugin,
  context: ResourceContext,
  contents: Contents,
  name: string,
  path: readonly Value[],
): Promise<Datum | undefined> {
  const reached = name.startsWith(REACH_IN)
    ? await reachIn(contents, name.slice(REACH_IN.length), path)
    : undefined;
  if (reached || !plugin.attribute) return reached;
  const reads: Marked<Value>[] = [];
  const names = new Set<string>();
  const open = (datum: Datum, what: string): Value => {
    if ('error' in datum) throw new Error(`${what}: ${datum.error}`);
    reads.push(datum);
    return datum.value;
  };
  const child: ChildView = {
    get id() {
      return contents.stack.id;
    },
    get name() {
      return contents.stack.name;
    },
    async members() {
      const members = await contents.members();
      const references = await Promise.allSettled(members.map((member) => contents.reference(member.name)));
      for (const member of members) names.add(member.name);
      for (const found of references)
        if (found.status === 'fulfilled' && 'value' in found.value) reads.push(found.value);
      return members;
    },
    async attribute(member, attribute, rest) {
      if (!(await contents.has(member))) throw new Error(`there is no member "${member}"`);
      return open(
        await contents.attribute(member, attribute, rest),
        `"${attribute}" of its member "${member}"`,
      );
    },
  };
  const value = await plugin.attribute({ ...context, child }, name, path);
  return { value, ...secrecyOf(marksAmong(value, reads, names), [...new Set(reads.flatMap(textsOf))]) };
}

/** What was read keeps its marks in a list, or in a map by member. Anything else may be made of a secret. */
function marksAmong(
  value: Value,
  reads: readonly Marked<Value>[],
  members: ReadonlySet<string>,
): Marks | undefined {
  if (!reads.some(({ secret }) => secret)) return undefined;
  const known = new Map<string, Marks | undefined>();
  for (const read of reads) {
    const key = encode(read.value);
    known.set(key, eitherMarks(known.get(key), marksOf(read)));
  }
  const marksFor = (part: Value): Marks | undefined => {
    const key = encode(part);
    if (known.has(key)) return known.get(key);
    const isCollected = isList(part) || (isMap(part) && [...part.keys()].every((name) => members.has(name)));
    return !isCollected || marksFrom([...part.entries()].map(([at, item]) => [at, marksFor(item)]));
  };
  return marksFor(value);
}

/** `NAME` is the member's reference and `NAME.attr` its attribute; `undefined` if there is no such member. */
async function reachIn(
  contents: Contents,
  target: string,
  path: readonly Value[],
): Promise<Datum | undefined> {
  const [member = '', ...more] = target.split('.');
  if (!(await contents.has(member))) return undefined;
  const [attribute, ...rest] = more.length > 0 ? [more.join('.'), ...path] : path;
  if (attribute === undefined) return contents.reference(member);
  if (typeof attribute !== 'string') throw new Error("an attribute's name must be text");
  return contents.attribute(member, attribute, rest);
}
