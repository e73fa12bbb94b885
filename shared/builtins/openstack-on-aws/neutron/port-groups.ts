// Which EC2 groups an interface has, so that the internet reaches it only where it would on OpenStack.
import type { NetworkInterface, SecurityGroup } from '@aws-sdk/client-ec2';
import { given, where } from '../../aws/direct/ec2/job.ts';
import { recorded, type Task } from '../common/task.ts';
import { copyName, describeGroup, groupCalled, importedRules, realRules, ruleChanges } from './ec2-groups.ts';
import { removeCopies, useGroup } from './group-copies.ts';
import { DEFAULT, groupsOf, isFromTable, type Copy, type Group } from './group-records.ts';
import { rulesOfCopy, rulesOfDefault, settleDefault } from './group-rules.ts';
import { peersOf } from './peers.ts';
import { portsOf, type Port } from './port-records.ts';
import { admitsInternet, ruleText, type Rule } from './rules.ts';

/** A copy of the group `id`, or without `copy`, that EC2 group itself. */
interface Choice {
  readonly id: string;
  readonly copy?: Copy;
  /** A group from the table, as it is now. */
  readonly original?: Group;
  readonly isMissing?: boolean;
}

export interface Exposure {
  /** It can have a public address that it would not have on OpenStack. */
  readonly isGuarded: boolean;
  /** Its subnet is from the table, and gives out public addresses. */
  readonly isOnPublicSubnet: boolean;
}

async function publicSubnetsIn({ ec2 }: Task, vpcId: string): Promise<string[]> {
  const { Subnets = [] } = await ec2.describeSubnets(where({ 'vpc-id': vpcId }));
  return Subnets.filter((one) => one.MapPublicIpOnLaunch).map((one) => given(one.SubnetId));
}

export async function exposureOf(task: Task, port: Port, real?: NetworkInterface): Promise<Exposure> {
  const { site, isExternal } = port;
  if (site.networkId !== undefined) return { isGuarded: true, isOnPublicSubnet: false };
  if (isExternal) return { isGuarded: false, isOnPublicSubnet: false };
  const isOnPublicSubnet = (await publicSubnetsIn(task, site.vpcId)).includes(site.id);
  // An interface keeps what its subnet gave out when it was made.
  const isPublic = real?.Association?.IpOwnerId === 'amazon' || Boolean(real?.Ipv6Addresses?.length);
  return { isGuarded: isOnPublicSubnet || isPublic, isOnPublicSubnet };
}

async function openRules(task: Task, real: SecurityGroup | undefined): Promise<Rule[]> {
  if (!real) return [];
  const open = (await importedRules(task, real)).filter((rule) => admitsInternet(rule, []));
  const { ranges = [] } = open.length > 0 ? await peersOf(task, given(real.VpcId)) : {};
  return open.filter((rule) => admitsInternet(rule, ranges));
}

/** Whether it names a group whose ports may be in a closed copy, of which an original's rules know nothing. */
async function missesCopies(task: Task, real: SecurityGroup): Promise<boolean> {
  const named = new Set(realRules(real).flatMap(({ group }) => group ?? []));
  if (named.size === 0 || (await publicSubnetsIn(task, given(real.VpcId))).length === 0) return false;
  for (const id of named) if ((await openRules(task, await describeGroup(task, id))).length > 0) return true;
  return false;
}

/** A group that is not Calor's is used itself wherever it can be, since its owner's other rules may name it. */
async function choicesFor(task: Task, name: string, copy: Copy): Promise<Choice[]> {
  if (name !== DEFAULT && !isFromTable(name)) return [{ id: name, copy }];
  const real = await (name === DEFAULT ? groupCalled(task, name, copy.vpcId) : describeGroup(task, name));
  if (!real && (await groupsOf(task.context).get(name))) return [{ id: name, copy }];
  if (!real) return [{ id: name, isMissing: true }];
  const id = given(real.GroupId);
  const copied = async (isClosed: boolean): Promise<Choice> => {
    const rules = new Map([[id, await importedRules(task, real)]]);
    const original = { id, name: '', stackId: '', description: `Copy of ${id}`, rules, copies: [] };
    return { id, copy: { ...copy, isClosed }, original };
  };
  if (real.VpcId !== copy.vpcId || (copy.isClosed && (await openRules(task, real)).length > 0))
    return [await copied(copy.isClosed)];
  return (await missesCopies(task, real)) ? [{ id }, await copied(true)] : [{ id }];
}

async function choicesOf(task: Task, port: Port, { isGuarded }: Exposure): Promise<Choice[]> {
  const { vpcId, networkId } = port.site;
  const copy = { vpcId, networkId, isClosed: isGuarded && port.floating.length === 0 };
  return (await Promise.all(port.groups.map((name) => choicesFor(task, name, copy)))).flat();
}

/** The groups that the interface needs, ready for use. */
export async function groupIdsFor(task: Task, port: Port, exposure: Exposure): Promise<string[]> {
  const ids = new Set<string>();
  for (const { id, copy, original, isMissing } of await choicesOf(task, port, exposure)) {
    if (isMissing) throw new Error(`There is no security group ${id}`);
    ids.add(copy ? await useGroup(task, id, copy, original) : id);
  }
  if (port.site.networkId !== undefined && port.groups.includes(DEFAULT))
    await settleDefault(task, port.site.vpcId);
  return [...ids].sort();
}

function groupsOn(task: Task, { Groups = [] }: NetworkInterface): Promise<(SecurityGroup | undefined)[]> {
  return Promise.all(Groups.map(({ GroupId }) => describeGroup(task, given(GroupId))));
}

/** The rules by which the internet would reach the interface, if it had a public address. */
export async function openRulesOn(task: Task, real: NetworkInterface): Promise<Rule[]> {
  return (await Promise.all((await groupsOn(task, real)).map((group) => openRules(task, group)))).flat();
}

async function rulesDue(task: Task, { id, copy, original }: Choice, real: SecurityGroup): Promise<Rule[]> {
  if (!copy) return real.GroupName === DEFAULT ? rulesOfDefault(task, real) : realRules(real);
  return rulesOfCopy(task, original ?? (await recorded(groupsOf(task.context), 'security group', id)), copy);
}

/** How the interface's groups differ from what they should be, in phrases. It changes nothing. */
export async function groupFaults(task: Task, port: Port, real: NetworkInterface): Promise<string[]> {
  const exposure = await exposureOf(task, port, real);
  const open = exposure.isGuarded && port.floating.length === 0 ? await openRulesOn(task, real) : [];
  if (open.length > 0) return open.map((rule) => `open to the internet: ${ruleText(rule)}`);
  const unmatched = new Set((await groupsOn(task, real)).filter((group) => group !== undefined));
  const faults: string[] = [];
  for (const choice of await choicesOf(task, port, exposure)) {
    const name = choice.copy ? copyName(choice.id, choice.copy) : choice.id;
    const group = [...unmatched].find(({ GroupId, GroupName }) => name === GroupId || name === GroupName);
    if (!group) {
      faults.push(`not in ${name}`);
      continue;
    }
    unmatched.delete(group);
    const { surplus, missing } = ruleChanges(group, await rulesDue(task, choice, group));
    faults.push(
      ...surplus.map((rule) => `also allows ${ruleText(rule)}`),
      ...missing.map((rule) => `does not allow ${ruleText(rule)}`),
    );
  }
  return [...faults, ...[...unmatched].map(({ GroupId }) => `also in ${GroupId}`)];
}

/** No resource owns the copy of a table's group in a table's VPC, so it goes with the last port that has it. */
export async function removeUnusedCopies(task: Task, { vpcId, networkId }: Port['site']): Promise<void> {
  if (networkId !== undefined) return;
  const groups = (await groupsOf(task.context).list()).filter(
    ({ id, copies }) => isFromTable(id) && copies.some((copy) => copy.vpcId === vpcId),
  );
  if (groups.length === 0) return;
  const ports = (await portsOf(task.context).list()).filter(({ site }) => site.vpcId === vpcId);
  const used = new Set(ports.flatMap((port) => port.groups));
  if (used.has(DEFAULT)) used.add((await groupCalled(task, DEFAULT, vpcId))?.GroupId ?? DEFAULT);
  await removeCopies(task, groups, (copy, { id }) => copy.vpcId === vpcId && !used.has(id));
}
