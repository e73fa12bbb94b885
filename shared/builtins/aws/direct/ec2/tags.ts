import type { EC2, ResourceType, Tag, TagSpecification } from '@aws-sdk/client-ec2';
import { ownershipTags } from '../../common/ownership.ts';
import { tagChanges, tagList, tagsFromList, userTags, type TagChanges } from '../../common/tags.ts';
import type { Job } from './job.ts';
import { same, type Setting } from './settings.ts';

export interface Tagged {
  readonly Tags?: Tag[];
}

/** The user's tags and the owner's, for the call that makes a resource. */
export function tagSpecification({ wanted, context }: Job<Tagged>, type: ResourceType): TagSpecification {
  return { ResourceType: type, Tags: tagList({ ...tagsFromList(wanted.Tags), ...ownershipTags(context) }) };
}

export async function changeTags(ec2: EC2, id: string, { set, remove }: TagChanges): Promise<void> {
  // With no tags named, DeleteTags would delete them all.
  if (remove.length > 0) await ec2.deleteTags({ Resources: [id], Tags: remove.map((Key) => ({ Key })) });
  if (Object.keys(set).length > 0) await ec2.createTags({ Resources: [id], Tags: tagList(set) });
}

export function tagsSetting<Item>(
  idOf: (item: Item) => string,
  tagsOf: (item: Item) => Tag[] | undefined,
): Setting<Item, Tagged, Tag[]> {
  return {
    default: [],
    read(item, { wanted: { Tags: wanted = [] } }) {
      const real = userTags(tagsFromList(tagsOf(item)));
      return same(real, userTags(tagsFromList(wanted))) ? wanted : tagList(real);
    },
    async write(item, { ec2, previous }, wanted) {
      await changeTags(
        ec2,
        idOf(item),
        tagChanges(tagsFromList(previous.Tags), userTags(tagsFromList(wanted))),
      );
    },
  };
}
