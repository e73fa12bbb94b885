// The members of a group whose members are named by their index, batch by batch.
import {
  isMap,
  type ChildContext,
  type ChildStack,
  type MemberDefinition,
  type Properties,
} from '../../../plugin.ts';
import { anotherBatch, nextBatch, type Batch } from './batches.ts';
import { INDEX, withIndex } from './index-variable.ts';
import { hasDefinition, memberFrom } from './members.ts';

export function firstNames(count: number, avoided: ReadonlySet<string>): string[] {
  const names: string[] = [];
  for (let index = 0; names.length < count; index++)
    if (!avoided.has(String(index))) names.push(String(index));
  return names;
}

function definitionOf(properties: Properties, name: string): MemberDefinition {
  const member = memberFrom(properties.section('resource_def'));
  if (!isMap(member.properties)) return member;
  // As in Heat, a null property is left out, so that the member's own default applies.
  const set = new Map([...member.properties].filter(([, value]) => value !== null));
  return { ...member, properties: withIndex(set, properties.string('index_var') ?? INDEX, name) };
}

export function everyMember(properties: Properties, names: readonly string[]): ChildStack {
  return { template: { members: new Map(names.map((name) => [name, definitionOf(properties, name)])) } };
}

/** Who is in the group during a batch. Room beyond the wanted members goes to old ones before new ones. */
function namesDuring(
  { size, capacity }: Batch,
  wanted: readonly string[],
  existing: ReadonlySet<string>,
  removed: ReadonlySet<string>,
): string[] {
  const names = new Set(wanted.filter((name) => existing.has(name)));
  const missing = wanted.filter((name) => !existing.has(name)).slice(0, size);
  const spare = firstNames(size - missing.length, new Set([...removed, ...existing, ...wanted]));
  for (const name of [...missing, ...existing, ...spare]) if (names.size < capacity) names.add(name);
  return [...names].sort((a, b) => Number(a) - Number(b));
}

/** New members come first, and then outdated ones from the highest index down. */
export function nextStage(context: ChildContext, removed: ReadonlySet<string>): ChildStack {
  const { purpose, properties, updatePolicy, progress } = context;
  const wanted = firstNames(properties.number('count') ?? 1, removed);
  const policyName = purpose === 'create' ? 'batch_create' : 'rolling_update';
  if (context.isRestore || !updatePolicy.has(policyName)) return everyMember(properties, wanted);

  // They return all at once, since a batch deletes those that it does not name.
  const spares = new Set(context.spares);
  const returning = wanted
    .filter((name) => spares.has(name))
    .map((name) => ({ name, definition: definitionOf(properties, name), status: 'COMPLETE' }));
  const existing = new Map(
    [...context.members, ...returning]
      .filter(({ name }) => !removed.has(name))
      .map((member) => [member.name, member]),
  );
  const outdated = wanted.filter((name) => {
    const member = existing.get(name);
    return member && !hasDefinition(member, definitionOf(properties, name));
  });
  const isOnlyResize = purpose === 'update' && progress === undefined && outdated.length === 0;
  if (isOnlyResize) return everyMember(properties, wanted);

  const policy = updatePolicy.section(policyName);
  const remaining = outdated.length + wanted.filter((name) => !existing.has(name)).length;
  const batch = nextBatch(policy, { current: existing.size, target: wanted.length, remaining });
  const names = namesDuring(batch, wanted, new Set(existing.keys()), removed);
  const created = names.filter((name) => !existing.has(name)).length;
  // A member that failed would fail again as it is, and serves nothing meanwhile.
  const broken = outdated.filter((name) => existing.get(name)?.status === 'FAILED');
  const serving = outdated.filter((name) => !broken.includes(name)).toReversed();
  const updated = new Set([
    ...broken,
    ...serving.slice(0, Math.max(0, batch.size - created - broken.length)),
  ]);
  const members = new Map<string, MemberDefinition>();
  for (const name of names) {
    const unchanged = updated.has(name) ? undefined : existing.get(name)?.definition;
    members.set(name, unchanged ?? definitionOf(properties, name));
  }
  const isLast =
    updated.size === outdated.length &&
    names.length === wanted.length &&
    wanted.every((name) => members.has(name));
  return { template: { members }, next: isLast ? undefined : anotherBatch(policy) };
}
