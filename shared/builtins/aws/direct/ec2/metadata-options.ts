// The options of an instance's metadata service.
import type { Instance, InstanceMetadataOptionsRequest as Options } from '@aws-sdk/client-ec2';
import { where, given, type Job } from './job.ts';
import type { InstanceProperties } from './launch.ts';
import type { Setting } from './settings.ts';

/** What a launch would give. The account's choice comes first, and then the image's. */
async function defaultsFor({ ImageId }: Instance, { ec2 }: Job<unknown>): Promise<Required<Options>> {
  const { AccountLevel: account = {} } = await ec2.getInstanceMetadataDefaults({});
  const [image] = (await ec2.describeImages(where({ 'image-id': given(ImageId) }))).Images ?? [];
  // An image that is gone must not weaken the instance.
  const needsTokens = !image || image.ImdsSupport === 'v2.0';
  const hops = account.HttpPutResponseHopLimit ?? -1;
  return {
    HttpEndpoint: account.HttpEndpoint ?? 'enabled',
    HttpProtocolIpv6: 'disabled',
    HttpPutResponseHopLimit: hops > 0 ? hops : needsTokens ? 2 : 1,
    HttpTokens: account.HttpTokens ?? (needsTokens ? 'required' : 'optional'),
    InstanceMetadataTags: account.InstanceMetadataTags ?? 'disabled',
  };
}

export const metadataOptions: Setting<Instance, InstanceProperties, Options> = {
  read: ({ MetadataOptions = {} }, { wanted }) =>
    Object.fromEntries(
      Object.entries(MetadataOptions).filter(([name]) => name in (wanted.MetadataOptions ?? {})),
    ),
  async write(item, job, wanted = {}) {
    const removed = Object.keys(job.previous.MetadataOptions ?? {}).filter((name) => !(name in wanted));
    const defaults = removed.length > 0 ? Object.entries(await defaultsFor(item, job)) : [];
    const options = { ...Object.fromEntries(defaults.filter(([name]) => removed.includes(name))), ...wanted };
    if (Object.keys(options).length > 0)
      await job.ec2.modifyInstanceMetadataOptions({ InstanceId: item.InstanceId, ...options });
  },
};
