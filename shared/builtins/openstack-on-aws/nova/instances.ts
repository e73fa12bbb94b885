// A server's EC2 instance.
import type { _InstanceType, BlockDeviceMapping, Instance } from '@aws-sdk/client-ec2';
import { follow, toJs } from '../../../plugin.ts';
import { gone } from '../../aws/common/errors.ts';
import type { Tags } from '../../aws/common/ownership.ts';
import { tagChanges, tagList, tagsFromList } from '../../aws/common/tags.ts';
import { given, NotYet, SETTLING_SECONDS, where } from '../../aws/direct/ec2/job.ts';
import { changeTags } from '../../aws/direct/ec2/tags.ts';
import { stored } from '../../common/types/actions.ts';
import { mapped } from '../common/lookup.ts';
import { entryOf } from '../common/table.ts';
import { OWNER_TAG, tagsFor, type Task } from '../common/task.ts';
import { claimDevice } from './devices.ts';
import { bootDiskOf, bootVolumeOf, disksOf, isBootDisk, type ServerProperties } from './schema.ts';
import { serverName } from './user-data.ts';
import { rootDiskOf } from './volume-image.ts';

export type ServerTask = Task<ServerProperties>;

/** What the reference of a server group starts with when it has no placement group. */
export const NO_PLACEMENT = 'anywhere-';

export function stateOf(instance: Instance | undefined): string {
  return instance?.State?.Name ?? 'terminated';
}

/** By its tag until its ID is known. */
export async function findInstance({ ec2, context, id }: Task): Promise<Instance | undefined> {
  const { physicalId = '' } = context;
  const filter = physicalId.startsWith('i-')
    ? where({ 'instance-id': physicalId })
    : where({ [`tag:${OWNER_TAG}`]: id });
  return (await ec2.describeInstances(filter)).Reservations?.[0]?.Instances?.[0];
}

export async function livingInstance(task: Task): Promise<Instance> {
  const { physicalId, now, startedAt } = task.context;
  const instance = await findInstance(task);
  if (!instance && now - startedAt < SETTLING_SECONDS * 1000 && task.notes['isLaunched'])
    throw new NotYet(`Waiting for EC2 to list ${physicalId}`);
  if (!instance) throw gone('instance', physicalId);
  if (['terminated', 'shutting-down'].includes(stateOf(instance)))
    throw Object.assign(
      new Error(
        `${instance.InstanceId} is ${stateOf(instance)}: ${instance.StateReason?.Message ?? 'EC2 gives no reason'}`,
      ),
      { gone: true },
    );
  return instance;
}

function userTagsOf({ metadata = {}, tags = [] }: Partial<ServerProperties>): Tags {
  const values = Object.entries(metadata).map(([key, value]) => [
    key,
    typeof value === 'string' ? value : JSON.stringify(value),
  ]);
  return Object.fromEntries([...tags.map((tag) => [tag, '']), ...values]) as Tags;
}

/** Empty if it boots from a volume. */
export function imageOf(server: Partial<ServerProperties>): string {
  const boot = bootDiskOf(server);
  return boot?.volume_id ? '' : (boot?.image ?? server.image ?? '');
}

/** In a restore, the image that the snapshot made. */
export function savedImage({ context }: Task): string | undefined {
  return stored<{ ImageId: string }>(context.snapshot).ImageId;
}

/** In GiB, if the table gives one. */
export function flavorDisk({ context, wanted }: ServerTask): number | undefined {
  const flavor = entryOf(context.stack.environment.parameterDefaults, 'flavor', wanted.flavor) ?? null;
  const size = toJs(follow(flavor, ['disk']) ?? null);
  return typeof size === 'number' ? size : undefined;
}

/** As in Nova, a disk from a mapping outlives the server unless it says otherwise. */
async function newDisks(task: ServerTask, ImageId: string): Promise<BlockDeviceMapping[]> {
  const { wanted, ec2 } = task;
  const [image] = (await ec2.describeImages({ ImageIds: [ImageId] })).Images ?? [];
  const boot = bootDiskOf(wanted);
  const root = bootVolumeOf(wanted)
    ? { VolumeSize: image && rootDiskOf(image)?.VolumeSize, DeleteOnTermination: true }
    : {
        VolumeSize: boot?.volume_size ?? flavorDisk(task),
        DeleteOnTermination: !boot || boot.delete_on_termination === true,
      };
  const mappings: BlockDeviceMapping[] =
    boot || root.VolumeSize ? [{ DeviceName: given(image?.RootDeviceName), Ebs: root }] : [];
  for (const [index, disk] of disksOf(wanted).entries()) {
    if (isBootDisk(disk) || disk.volume_id !== undefined) continue;
    const Ebs = {
      VolumeSize: disk.volume_size,
      VolumeType: 'gp3',
      Encrypted: true,
      DeleteOnTermination: disk.delete_on_termination === true,
    } as const;
    mappings.push({
      DeviceName: await claimDevice(task, task.id, `${task.id}/${index}`, disk.device_name),
      Ebs,
    });
  }
  return mappings;
}

/** With `standIn`, from that AMI and with no user data, which is for the volume that it will boot from. */
export async function launch(
  task: ServerTask,
  interfaceId: string,
  userData: Uint8Array,
  standIn?: string,
): Promise<string> {
  const { context, wanted, ec2, id } = task;
  const ImageId = standIn ?? savedImage(task) ?? mapped(context, 'image', imageOf(wanted));
  const group = wanted.scheduler_hints?.group;
  const tags = tagsFor(task, id, serverName(context));
  const { Instances } = await ec2.runInstances({
    ImageId,
    InstanceType: mapped(context, 'flavor', wanted.flavor) as _InstanceType,
    KeyName: wanted.key_name && mapped(context, 'key', wanted.key_name),
    MinCount: 1,
    MaxCount: 1,
    ClientToken: context.token,
    // Interfaces in other VPCs can only be attached afterwards.
    NetworkInterfaces: [{ DeviceIndex: 0, NetworkInterfaceId: interfaceId }],
    UserData: userData.length > 0 && !standIn ? Buffer.from(userData).toString('base64') : undefined,
    BlockDeviceMappings: await newDisks(task, ImageId),
    Placement: group === undefined || group.startsWith(NO_PLACEMENT) ? undefined : { GroupName: group },
    MetadataOptions: { HttpEndpoint: 'enabled', InstanceMetadataTags: 'enabled' },
    TagSpecifications: [
      { ResourceType: 'instance', Tags: tagList({ ...userTagsOf(wanted), ...tags }) },
      { ResourceType: 'volume', Tags: tagList(tags) },
    ],
  });
  return given(Instances?.[0]?.InstanceId);
}

export async function attachVolumes(
  task: ServerTask,
  { InstanceId = '', BlockDeviceMappings = [] }: Instance,
): Promise<void> {
  for (const [index, disk] of disksOf(task.wanted).entries()) {
    if (disk === bootDiskOf(task.wanted) || isBootDisk(disk)) continue;
    const { volume_id: volume, device_name: wish } = disk;
    const holder = `${task.id}/${index}`;
    // Now under the ID by which attachments know the server.
    const own = await claimDevice(task, task.id, holder, wish);
    const Device = await claimDevice(task, InstanceId, holder, own);
    const VolumeId = volume && mapped(task.context, 'volume', volume);
    if (!VolumeId) continue;
    const real = BlockDeviceMappings.find(({ Ebs }) => Ebs?.VolumeId === VolumeId);
    if (!real) await task.ec2.attachVolume({ InstanceId, VolumeId, Device });
    // Only in a create: an update must not doom a volume that has been safe so far.
    if (!disk.delete_on_termination || !task.notes['isLaunched'] || real?.Ebs?.DeleteOnTermination) continue;
    if (!real || real.Ebs?.Status === 'attaching') throw new NotYet(`Waiting for ${VolumeId} to be attached`);
    await task.ec2.modifyInstanceAttribute({
      InstanceId,
      BlockDeviceMappings: [{ DeviceName: real.DeviceName, Ebs: { VolumeId, DeleteOnTermination: true } }],
    });
  }
}

export async function retag(
  { ec2, context, wanted, previous }: ServerTask,
  { InstanceId = '', Tags: real }: Instance,
): Promise<void> {
  const tags = { ...userTagsOf(wanted), Name: serverName(context).slice(0, 255) };
  await changeTags(ec2, InstanceId, {
    set: tagChanges(tagsFromList(real), tags).set,
    remove: tagChanges(userTagsOf(previous), tags).remove,
  });
}

export async function bringTo({ ec2 }: Task, instance: Instance, goal: 'running' | 'stopped'): Promise<void> {
  const state = stateOf(instance);
  if (state === goal) return;
  const request = { InstanceIds: [given(instance.InstanceId)] };
  if (state === 'running') await ec2.stopInstances(request);
  if (state === 'stopped') await ec2.startInstances(request);
  throw new NotYet(`Waiting for it to be ${goal}`);
}

/** Only when the template's flavor changes, since it stops the instance. */
export async function resize(task: ServerTask, instance: Instance): Promise<void> {
  const { context, wanted, previous, ec2 } = task;
  if ((previous.flavor ?? wanted.flavor) === wanted.flavor) return;
  const Value = mapped(context, 'flavor', wanted.flavor);
  if (instance.InstanceType !== Value) {
    await bringTo(task, instance, 'stopped');
    await ec2.modifyInstanceAttribute({ InstanceId: instance.InstanceId, InstanceType: { Value } });
  }
  await bringTo(task, instance, 'running');
}

export async function terminate(task: Task): Promise<void> {
  const instance = await findInstance(task);
  if (stateOf(instance) === 'terminated') return;
  if (stateOf(instance) !== 'shutting-down')
    await task.ec2.terminateInstances({ InstanceIds: [given(instance?.InstanceId)] });
  if (stateOf(await findInstance(task)) !== 'terminated') throw new NotYet('Waiting for it to terminate');
}
