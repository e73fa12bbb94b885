// Gives the copies of groups their rules. Whoever changes a group, a copy or a router writes its record and then
// comes here, so of two that act at once, one sees the other.
import type { SecurityGroup } from '@aws-sdk/client-ec2';
import { settle, type Task } from '../common/task.ts';
import { describeGroup, findCopy, groupCalled, realRules, setRules } from './ec2-groups.ts';
import {
  DEFAULT,
  groupsOf,
  isFromTable,
  isSameCopy,
  rulesOfGroup,
  type Copy,
  type Group,
} from './group-records.ts';
import { peersOf, type Peers } from './peers.ts';
import { ALL, closed, type Rule } from './rules.ts';

/** The EC2 groups that hold the ports of group `id` in these VPCs: its copies, open and closed, and any original. */
async function holdersIn(task: Task, id: string, vpcIds: readonly string[]): Promise<string[]> {
  const original = isFromTable(id) ? await describeGroup(task, id) : undefined;
  const holders = vpcIds.includes(original?.VpcId ?? '') ? [id] : [];
  for (const copy of (await groupsOf(task.context).get(id))?.copies ?? []) {
    if (copy.isLeaving || !vpcIds.includes(copy.vpcId)) continue;
    // One that is not there yet is added by its maker.
    const groupId = copy.groupId ?? (await findCopy(task, id, copy))?.GroupId;
    if (groupId) holders.push(groupId);
  }
  return holders.sort();
}

/** The default group of a VPC that someone else has peered holds strangers, so it does not count. */
async function holdersOf(task: Task, id: string, vpcId: string, peers: Peers): Promise<string[]> {
  if (id !== DEFAULT) return holdersIn(task, id, peers.vpcIds);
  const holders: string[] = [];
  for (const one of new Set([vpcId, ...peers.routed])) {
    const { GroupId } = (await groupCalled(task, DEFAULT, one)) ?? {};
    if (GroupId) holders.push(...(await holdersIn(task, GroupId, [one])));
  }
  return holders;
}

export async function rulesOfCopy(task: Task, group: Group, copy: Copy): Promise<Rule[]> {
  const written = rulesOfGroup(group, await groupsOf(task.context).list());
  if (!copy.isClosed && written.every((rule) => rule.group === undefined)) return written;
  const peers = await peersOf(task, copy.vpcId);
  const holders = new Map<string, string[]>();
  for (const { group: id } of written)
    if (id !== undefined && !holders.has(id)) holders.set(id, await holdersOf(task, id, copy.vpcId, peers));
  return written.flatMap((rule) => {
    if (rule.group === undefined) return copy.isClosed ? closed(rule, peers.ranges) : [rule];
    return holders.get(rule.group)?.map((holder) => ({ ...rule, group: holder })) ?? [];
  });
}

/** It makes no copy, since one that is missing may be on its way out. */
export async function settleCopy(
  task: Task,
  id: string,
  copy: Copy,
  find = (): Promise<SecurityGroup | undefined> => findCopy(task, id, copy),
): Promise<void> {
  const read = async (): Promise<Rule[] | undefined> => {
    const group = await groupsOf(task.context).get(id);
    const isListed = group?.copies.some((one) => isSameCopy(one, copy) && !one.isLeaving);
    return group && isListed ? rulesOfCopy(task, group, copy) : undefined;
  };
  await settle(read, async (rules) => {
    const real = rules && (await find());
    if (real) await setRules(task, real, rules);
  });
}

export async function settleGroup(task: Task, id: string): Promise<void> {
  if (task.simulated) return;
  for (const copy of (await groupsOf(task.context).get(id))?.copies ?? []) await settleCopy(task, id, copy);
}

/** In a VPC of Calor's, the default group admits its members on every routed subnet. Its other rules are kept. */
export async function rulesOfDefault(task: Task, real: SecurityGroup): Promise<Rule[]> {
  const [rules, vpcId] = [realRules(real), real.VpcId ?? ''];
  const isForMembers = ({ egress, protocol, group }: Rule): boolean =>
    !egress && protocol === ALL && group !== undefined;
  const peers = await peersOf(task, vpcId);
  if (!peers.routed.includes(vpcId)) return rules;
  const holders = await holdersOf(task, DEFAULT, vpcId, peers);
  const members = holders.map((group) => ({ egress: false, protocol: ALL, group }));
  return [...rules.filter((rule) => !isForMembers(rule)), ...members];
}

export async function settleDefault(task: Task, vpcId: string): Promise<void> {
  const find = (): Promise<SecurityGroup | undefined> => groupCalled(task, DEFAULT, vpcId);
  const read = async (): Promise<Rule[] | undefined> => {
    const real = await find();
    return real && rulesOfDefault(task, real);
  };
  await settle(read, async (rules) => {
    const real = await find();
    if (real && rules) await setRules(task, real, rules);
  });
}

/** Settles the groups in these VPCs: all, or those with a rule that names the group `named`. */
export async function settleVpcs(task: Task, vpcIds: readonly string[], named?: string): Promise<void> {
  const all = await groupsOf(task.context).list();
  // One from the table may be a default group, which goes by another name too.
  const isForAll = named === undefined || isFromTable(named);
  for (const group of all) {
    if (!isForAll && !rulesOfGroup(group, all).some((rule) => rule.group === named)) continue;
    for (const copy of group.copies) if (vpcIds.includes(copy.vpcId)) await settleCopy(task, group.id, copy);
  }
  if (isForAll) for (const vpcId of vpcIds) await settleDefault(task, vpcId);
}

/** The same, for a VPC and its peers. */
export async function settleAround(task: Task, vpcId: string, named?: string): Promise<void> {
  await settleVpcs(task, (await peersOf(task, vpcId)).vpcIds, named);
}
