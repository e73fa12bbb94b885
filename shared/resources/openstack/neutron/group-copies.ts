// A Neutron security group belongs to no network, so it has a copy in each VPC where it is used.
import type { SecurityGroup } from '@aws-sdk/client-ec2';
import type { Collection } from '../../../definition/collection.ts';
import type { ResourceContext } from '../../../definition/resource-plugin.ts';
import { given, where } from '../../aws/direct/ec2/job.ts';
import { defaultGroupOf } from '../../aws/direct/ec2/networks.ts';
import { ignoring } from '../../aws/errors.ts';
import { tagList } from '../../aws/tags.ts';
import type { Named } from '../lookup.ts';
import { recorded, recordsOf, settle, tagsFor, type Task } from '../task.ts';
import { closed, keyOf, permissionOf, rulesIn, type Rule } from './rules.ts';
import type { Site } from './sites.ts';

interface Copy extends Pick<Site, 'vpcId' | 'cidr' | 'networkId'> {
  /** For ports that the internet must not reach. */
  readonly isClosed: boolean;
}

export interface Group extends Named {
  readonly description?: string;
  /** By the resource that asks for them. */
  readonly rules: ReadonlyMap<string, readonly Rule[]>;
  /** Each is listed before it is made. */
  readonly copies: readonly Copy[];
}

export const groupsOf = (context: ResourceContext): Collection<Group> =>
  recordsOf(context, 'security groups');

const isFromTable = (id: string): boolean => id.startsWith('sg-');
const nameOf = (id: string, { isClosed }: Copy): string => `calor-${id}${isClosed ? '-closed' : ''}`;
const realRules = (real: SecurityGroup): Rule[] => [
  ...rulesIn(real.IpPermissions, false),
  ...rulesIn(real.IpPermissionsEgress, true),
];

async function find({ ec2 }: Task, id: string, copy: Copy): Promise<SecurityGroup | undefined> {
  const reply = await ec2.describeSecurityGroups(
    where({ 'vpc-id': copy.vpcId, 'group-name': nameOf(id, copy) }),
  );
  return reply.SecurityGroups?.[0];
}

async function obtain(task: Task, { id, name, description }: Group, copy: Copy): Promise<SecurityGroup> {
  const found = await find(task, id, copy);
  if (found) return found;
  const made = task.ec2.createSecurityGroup({
    VpcId: copy.vpcId,
    GroupName: nameOf(id, copy),
    Description: (description ?? (name || id)).replace(/[^\w .:/()#,@+=;!*-]/g, ' ').slice(0, 255),
    TagSpecifications: [{ ResourceType: 'security-group', Tags: tagList(tagsFor(task, id, name)) }],
  });
  const { GroupId } = (await ignoring(made, 'InvalidGroup.Duplicate')) ?? {};
  const real = await find(task, id, copy);
  // Should two ports have made it at once, the first is used.
  if (real && GroupId && real.GroupId !== GroupId) await task.ec2.deleteSecurityGroup({ GroupId });
  if (!real)
    throw Object.assign(new Error('EC2 does not list the new group yet'), { name: 'InvalidGroup.NotFound' });
  return real;
}

async function setRules({ ec2 }: Task, real: SecurityGroup, wanted: readonly Rule[]): Promise<void> {
  const byKey = (rules: readonly Rule[]): Map<string, Rule> =>
    new Map(rules.map((rule) => [keyOf(rule), rule]));
  const [before, after] = [byKey(realRules(real)), byKey(wanted)];
  const request = (rule: Rule) => ({ GroupId: real.GroupId, IpPermissions: [permissionOf(rule)] });
  for (const [key, rule] of before) {
    if (after.has(key)) continue;
    const call = rule.egress
      ? ec2.revokeSecurityGroupEgress(request(rule))
      : ec2.revokeSecurityGroupIngress(request(rule));
    await ignoring(call, 'InvalidPermission.NotFound');
  }
  for (const [key, rule] of after) {
    if (before.has(key)) continue;
    const call = rule.egress
      ? ec2.authorizeSecurityGroupEgress(request(rule))
      : ec2.authorizeSecurityGroupIngress(request(rule));
    await ignoring(call, 'InvalidPermission.Duplicate');
  }
}

/** A group from the table is copied with the rules that it has now, less those that name other groups. */
async function imported({ ec2 }: Task, id: string): Promise<Group> {
  const [real] = (await ec2.describeSecurityGroups(where({ 'group-id': id }))).SecurityGroups ?? [];
  if (!real) throw new Error(`There is no security group ${id}`);
  const rules = realRules(real).filter(({ group = id }) => group === id);
  return {
    id,
    name: '',
    stackId: '',
    description: `Copy of ${id}`,
    rules: new Map([[id, rules]]),
    copies: [],
  };
}

/** The ID of the group in a VPC. Nothing may use a new copy before `settleGroup`. */
async function place(task: Task, id: string, copy: Copy): Promise<string> {
  if (id === 'default') return given(await defaultGroupOf(task.ec2, copy.vpcId));
  if (isFromTable(id) && copy.networkId === undefined) return id;
  const groups = groupsOf(task.context);
  const isListed = ({ copies }: Group): boolean =>
    copies.some((one) => one.vpcId === copy.vpcId && one.isClosed === copy.isClosed);
  const fresh = isFromTable(id) ? ((await groups.get(id)) ?? (await imported(task, id))) : undefined;
  await groups.change(id, (group = fresh) =>
    !group || isListed(group) ? group : { ...group, copies: [...group.copies, copy] },
  );
  return given((await obtain(task, await recorded(groups, 'security group', id), copy)).GroupId);
}

async function rulesFor(task: Task, group: Group, copy: Copy): Promise<Rule[]> {
  const rules: Rule[] = [];
  for (const rule of [...group.rules.values()].flat()) {
    if (rule.group === undefined) rules.push(...(copy.isClosed ? closed(rule, copy.cidr) : [rule]));
    else
      for (const isClosed of copy.networkId === undefined ? [false] : [false, true])
        rules.push({ ...rule, group: await place(task, rule.group, { ...copy, isClosed }) });
  }
  return rules;
}

/** Gives the copies, in one VPC or in all, the group's rules. */
export async function settleGroup(task: Task, id: string, vpcId?: string): Promise<void> {
  if (task.simulated) return;
  await settle(
    () => groupsOf(task.context).get(id),
    async (group) => {
      for (const copy of group?.copies ?? []) {
        if (!group || (vpcId ?? copy.vpcId) !== copy.vpcId) continue;
        const rules = await rulesFor(task, group, copy);
        await setRules(task, await obtain(task, group, copy), rules);
      }
    },
  );
}

/** The ID that an interface at this site needs. */
export async function useGroup(
  task: Task,
  id: string,
  site: Omit<Copy, 'isClosed'>,
  isClosed: boolean,
): Promise<string> {
  const { vpcId, cidr, networkId } = site;
  const groupId = await place(task, id, { vpcId, cidr, networkId, isClosed });
  await settleGroup(task, id, vpcId);
  return groupId;
}

/** Copies may name each other, so all lose their rules before any is deleted. */
async function destroy(task: Task, doomed: readonly (readonly [id: string, copy: Copy])[]): Promise<void> {
  const found = (await Promise.all(doomed.map(([id, copy]) => find(task, id, copy)))).filter(
    (real) => real !== undefined,
  );
  for (const real of found)
    await setRules(
      task,
      real,
      realRules(real).filter(({ group }) => group === undefined),
    );
  for (const { GroupId } of found)
    await ignoring(task.ec2.deleteSecurityGroup({ GroupId }), 'InvalidGroup.NotFound');
}

export async function removeGroup(task: Task, id: string): Promise<void> {
  const group = await groupsOf(task.context).get(id);
  if (!group) return;
  await destroy(
    task,
    group.copies.map((copy) => [id, copy]),
  );
  await groupsOf(task.context).change(id, () => undefined);
}

/** Clears a VPC that is about to be deleted. */
export async function removeCopiesIn(task: Task, vpcId: string): Promise<void> {
  const groups = groupsOf(task.context);
  const isHere = (copy: Copy): boolean => copy.vpcId === vpcId;
  const present = (await groups.list()).filter(({ copies }) => copies.some(isHere));
  await destroy(
    task,
    present.flatMap(({ id, copies }) => copies.filter(isHere).map((copy) => [id, copy] as const)),
  );
  for (const { id } of present) {
    await groups.change(id, (group) => {
      const copies = group?.copies.filter((copy) => !isHere(copy)) ?? [];
      return !group || (isFromTable(id) && copies.length === 0) ? undefined : { ...group, copies };
    });
  }
}

export async function putGroup(
  { context }: Task,
  id: string,
  rules: readonly Rule[],
  more: Partial<Group> = {},
): Promise<void> {
  await groupsOf(context).change(id, (group) => ({
    id,
    name: '',
    stackId: String(context.stack.identifier.id),
    copies: group?.copies ?? [],
    rules: new Map([...(group?.rules ?? []), [id, rules]]),
    ...more,
  }));
}
