// What can change on an instance without replacing it.
import type {
  IamInstanceProfileAssociation,
  Instance,
  InstanceAttribute,
  InstanceAttributeName,
} from '@aws-sdk/client-ec2';
import { groupsSetting } from './interfaces.ts';
import { given, where, type Job } from './job.ts';
import { profileOf, type InstanceProperties } from './launch.ts';
import { metadataOptions } from './metadata-options.ts';
import type { Settings } from './settings.ts';

type InstanceJob = Job<InstanceProperties>;

function attributeOf(
  { InstanceId }: Instance,
  { ec2 }: InstanceJob,
  Attribute: InstanceAttributeName,
): Promise<InstanceAttribute> {
  return ec2.describeInstanceAttribute({ InstanceId, Attribute });
}

/** EC2 changes groups and the source check through the instance only if it has one interface. */
function changeInterface(
  { InstanceId, NetworkInterfaces = [] }: Instance,
  { ec2 }: InstanceJob,
  change: { Groups: string[] } | { SourceDestCheck: { Value?: boolean } },
): Promise<unknown> {
  if (NetworkInterfaces.length <= 1) return ec2.modifyInstanceAttribute({ InstanceId, ...change });
  const { NetworkInterfaceId } = given(
    NetworkInterfaces.find(({ Attachment }) => Attachment?.DeviceIndex === 0),
  );
  return ec2.modifyNetworkInterfaceAttribute({ NetworkInterfaceId, ...change });
}

async function associationOf(
  { InstanceId }: Instance,
  { ec2 }: InstanceJob,
): Promise<IamInstanceProfileAssociation> {
  const reply = await ec2.describeIamInstanceProfileAssociations(where({ 'instance-id': given(InstanceId) }));
  const associations = reply.IamInstanceProfileAssociations ?? [];
  return associations.find((one) => one.InstanceId === InstanceId && one.State?.startsWith('associat')) ?? {};
}

async function readProfile(item: Instance, job: InstanceJob): Promise<string> {
  // An association made at launch may be listed later than the instance.
  const association = await associationOf(item, job);
  const arn = (association.IamInstanceProfile ?? item.IamInstanceProfile)?.Arn ?? '';
  return job.wanted.IamInstanceProfile?.startsWith('arn:') ? arn : arn.slice(arn.lastIndexOf('/') + 1);
}

async function writeProfile(item: Instance, job: InstanceJob, profile = ''): Promise<void> {
  const [{ InstanceId }, { ec2 }] = [item, job];
  const { AssociationId } = await associationOf(item, job);
  const IamInstanceProfile = profileOf(profile);
  if (AssociationId && profile)
    await ec2.replaceIamInstanceProfileAssociation({ AssociationId, IamInstanceProfile });
  else if (AssociationId) await ec2.disassociateIamInstanceProfile({ AssociationId });
  else if (profile) await ec2.associateIamInstanceProfile({ InstanceId, IamInstanceProfile });
}

/** EC2 takes these only while the instance is stopped. */
export const STOPPED_SETTINGS: Settings<Instance, InstanceProperties> = {
  InstanceType: {
    read: (item) => item.InstanceType,
    write: async ({ InstanceId }, { ec2 }, Value) =>
      Value && ec2.modifyInstanceAttribute({ InstanceId, InstanceType: { Value } }),
  },
  UserData: {
    default: '',
    async read(item, job) {
      const [real, wanted] = [
        (await attributeOf(item, job, 'userData')).UserData?.Value ?? '',
        job.wanted.UserData ?? '',
      ];
      return Buffer.from(real, 'base64').equals(Buffer.from(wanted, 'base64')) ? wanted : real;
    },
    write: ({ InstanceId }, { ec2 }, text = '') =>
      ec2.modifyInstanceAttribute(
        text
          ? { InstanceId, Attribute: 'userData', Value: text }
          : { InstanceId, UserData: { Value: new Uint8Array() } },
      ),
  },
  EbsOptimized: {
    // Most types are always optimised, whatever was asked.
    read: (item, { wanted }) => wanted.EbsOptimized && item.EbsOptimized,
    write: ({ InstanceId }, { ec2 }, Value = false) =>
      ec2.modifyInstanceAttribute({ InstanceId, EbsOptimized: { Value } }),
  },
};

export const RUNNING_SETTINGS: Settings<Instance, InstanceProperties> = {
  SecurityGroupIds: groupsSetting(
    ({ SecurityGroupIds, SecurityGroups }) => [SecurityGroupIds, SecurityGroups],
    (item) => item.SecurityGroups,
    (item, job, Groups) => changeInterface(item, job, { Groups }),
  ),
  SourceDestCheck: {
    // It has no default here, since an interface of the template's own may set it.
    read: (item) => item.SourceDestCheck,
    write: (item, job, Value = true) => changeInterface(item, job, { SourceDestCheck: { Value } }),
  },
  IamInstanceProfile: {
    default: '',
    read: readProfile,
    write: writeProfile,
  },
  Monitoring: {
    default: false,
    read: ({ Monitoring }) => Monitoring?.State === 'enabled' || Monitoring?.State === 'pending',
    write: ({ InstanceId }, { ec2 }, isOn) =>
      ec2[isOn ? 'monitorInstances' : 'unmonitorInstances']({ InstanceIds: [given(InstanceId)] }),
  },
  MetadataOptions: metadataOptions,
  InstanceInitiatedShutdownBehavior: {
    read: async (item, job) =>
      (await attributeOf(item, job, 'instanceInitiatedShutdownBehavior')).InstanceInitiatedShutdownBehavior
        ?.Value === 'terminate'
        ? 'terminate'
        : 'stop',
    write: ({ InstanceId }, { ec2 }, Value = 'stop') =>
      ec2.modifyInstanceAttribute({ InstanceId, Attribute: 'instanceInitiatedShutdownBehavior', Value }),
  },
  // Set last and not at launch, so that an instance whose create fails can be deleted.
  DisableApiTermination: {
    default: false,
    read: async (item, job) =>
      (await attributeOf(item, job, 'disableApiTermination')).DisableApiTermination?.Value ?? false,
    write: ({ InstanceId }, { ec2 }, Value) =>
      ec2.modifyInstanceAttribute({ InstanceId, DisableApiTermination: { Value } }),
  },
};
