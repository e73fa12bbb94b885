// Makes and deletes the copies of a security group.
import { given, where } from '../../aws/direct/ec2/job.ts';
import { ignoring } from '../../aws/common/errors.ts';
import { recorded, type Task } from '../common/task.ts';
import { findCopy, obtainCopy, realRules, setRules } from './ec2-groups.ts';
import { changeCopy, groupsOf, isFromTable, type Copy, type Group } from './group-records.ts';
import { settleAround, settleCopy, settleGroup } from './group-rules.ts';

/** The ID of the copy, which has its rules and is in every rule that names its group. */
export async function useGroup(task: Task, id: string, wanted: Copy, original?: Group): Promise<string> {
  const { vpcId, networkId, isClosed } = wanted;
  const [groups, copy] = [groupsOf(task.context), { vpcId, networkId, isClosed }];
  if (original) await groups.change(id, (before) => ({ ...original, copies: before?.copies ?? [] }));
  await changeCopy(task, id, copy, (listed) => (listed && !listed.isLeaving ? listed : copy));
  const group = await recorded(groups, 'security group', id);
  const groupId = given((await obtainCopy(task, group, copy)).GroupId);
  const made = await changeCopy(task, id, copy, (listed) =>
    listed?.groupId === groupId ? listed : { ...copy, groupId },
  );
  await settleCopy(task, id, copy, () => obtainCopy(task, group, copy));
  // Its owner may have changed the original.
  if (isFromTable(id)) await settleGroup(task, id);
  if (!made?.isNamed) {
    await settleAround(task, vpcId, id);
    await changeCopy(task, id, copy, (listed) => listed && { ...listed, isNamed: true });
  }
  return groupId;
}

/** As in Neutron, a group that is in use is left whole. */
async function checkUnused(task: Task, id: string, copy: Copy): Promise<void> {
  const { GroupId } = (await findCopy(task, id, copy)) ?? {};
  if (!GroupId) return;
  const [user] =
    (await task.ec2.describeNetworkInterfaces(where({ 'group-id': GroupId }))).NetworkInterfaces ?? [];
  if (user)
    throw Object.assign(new Error(`${GroupId} is in use by ${user.NetworkInterfaceId}`), {
      name: 'DependencyViolation',
    });
}

/** Deletes the copies that `isDoomed` picks. No rule is left naming one. */
export async function removeCopies(
  task: Task,
  groups: readonly Group[],
  isDoomed: (copy: Copy, group: Group) => boolean,
): Promise<void> {
  const obsolete = groups.flatMap((group) =>
    group.copies.filter((copy) => isDoomed(copy, group)).map((copy) => [group.id, copy] as const),
  );
  for (const [id, copy] of obsolete) await checkUnused(task, id, copy);
  for (const [id, copy] of obsolete)
    await changeCopy(task, id, copy, (listed) => listed && { ...listed, isLeaving: true });
  for (const [id, copy] of obsolete) {
    await settleAround(task, copy.vpcId, id);
    const real = await findCopy(task, id, copy);
    // It may name another that is leaving too.
    if (real)
      await setRules(
        task,
        real,
        realRules(real).filter(({ group }) => group === undefined),
      );
  }
  for (const [id, copy] of obsolete) {
    const { GroupId } = (await findCopy(task, id, copy)) ?? {};
    if (GroupId) await ignoring(task.ec2.deleteSecurityGroup({ GroupId }), 'InvalidGroup.NotFound');
    await changeCopy(task, id, copy, (listed) => (listed?.isLeaving ? undefined : listed));
  }
}

export async function removeGroup(task: Task, id: string): Promise<void> {
  const group = await groupsOf(task.context).get(id);
  if (!group) return;
  await removeCopies(task, [group], () => true);
  await groupsOf(task.context).change(id, () => undefined);
}

/** Clears a VPC that is about to be deleted. */
export async function removeCopiesIn(task: Task, vpcId: string): Promise<void> {
  await removeCopies(task, await groupsOf(task.context).list(), (copy) => copy.vpcId === vpcId);
}
