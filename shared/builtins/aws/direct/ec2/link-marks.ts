// A link has no tags of its own, so a tag on one of its ends says which resource made it.
import type { Tag } from '@aws-sdk/client-ec2';
import { hexDigest } from '../../../common/types/digest.ts';
import { ignoring } from '../../common/errors.ts';
import { tagsFromList } from '../../common/tags.ts';
import { given, type Job } from './job.ts';

export interface Link<P> {
  /** What `Ref` gives. */
  readonly id: string;
  /** Its properties as they are. */
  readonly real: Partial<P>;
  /** Those of the end that carries its mark. */
  readonly tags: Tag[] | undefined;
  /** Left out once it is ready. */
  readonly phase?: 'coming' | 'going';
  /** What it led to is gone. */
  readonly isBroken?: boolean;
}

export interface Marking<P> {
  /** The end that carries the mark, and what tells this link from the others there. */
  markedOn(link: Partial<P>): readonly [resource: string | undefined, slot?: string];
}

/** One instance of a resource. */
export interface Holder {
  /** Of its create or adopt. It tells the instance from a replacement with the same physical ID. */
  readonly token: string;
  readonly physicalId: string;
}

/** EC2 allows 50 tags on a resource, and marks must leave room for the user's. */
const MOST_TAGS = 40;

function keyOf<P>(kind: Marking<P>, link: Partial<P>): string {
  const [, slot] = kind.markedOn(link);
  return slot === undefined ? 'calor:link' : `calor:link:${slot}`;
}

function ownerOf({ context: { stack, name } }: Job<unknown>): string {
  return hexDigest(`${String(stack.identifier.id)}/${name}`, 16);
}

/** Who made it. A mark that was left by an earlier link in the same place does not count. */
export function holderOf<P>(
  kind: Marking<P>,
  link: Link<P>,
  job: Job<P>,
): (Holder & { isThisResource: boolean }) | undefined {
  const [id, owner, token = '', physicalId = ''] = (
    tagsFromList(link.tags)[keyOf(kind, link.real)] ?? ''
  ).split(' ');
  return id === link.id ? { isThisResource: owner === ownerOf(job), token, physicalId } : undefined;
}

/** A link that cannot be marked works, but its replacement cannot take its place. */
export async function mark<P>(
  kind: Marking<P>,
  link: Link<P>,
  job: Job<P>,
  { token, physicalId }: Holder,
): Promise<void> {
  const tag = { Key: keyOf(kind, link.real), Value: [link.id, ownerOf(job), token, physicalId].join(' ') };
  const present = tagsFromList(link.tags)[tag.Key];
  if (present === tag.Value || (present === undefined && (link.tags?.length ?? 0) >= MOST_TAGS)) return;
  const Resources = [given(kind.markedOn(link.real)[0])];
  await ignoring(job.ec2.createTags({ Resources, Tags: [tag] }), 'TagLimitExceeded', 'UnauthorizedOperation');
}

export async function unmark<P>(kind: Marking<P>, link: Partial<P>, { ec2 }: Job<P>): Promise<void> {
  const request = { Resources: [given(kind.markedOn(link)[0])], Tags: [{ Key: keyOf(kind, link) }] };
  await ignoring(ec2.deleteTags(request), /NotFound$/, 'InvalidID', 'UnauthorizedOperation');
}
