// The tags by which a cloud resource is known to be one stack's, and one action's.
import type { ActionContext, ResourceContext } from '../../../plugin.ts';

export type Tags = Readonly<Record<string, string>>;

const PREFIX = 'calor:';
export const STACK_TAG = `${PREFIX}stack-id`;
export const STACK_NAME_TAG = `${PREFIX}stack-name`;
const RESOURCE_TAG = `${PREFIX}resource`;
/** Finds what a create made when its reply was lost, where the service takes no client token. */
export const TOKEN_TAG = `${PREFIX}token`;

/** Services differ in what a tag may hold; these characters are safe in all. */
function tagValue(text: string): string {
  return text.replace(/[^\w .:/=+@-]/g, '_').slice(0, 255);
}

/** For a create or an adopt to put on the resource, beside the user's own. */
export function ownershipTags({ stack, owner, name, token }: ActionContext): Tags {
  return {
    [STACK_TAG]: owner,
    [STACK_NAME_TAG]: tagValue(String(stack.identifier.name)),
    [RESOURCE_TAG]: tagValue(name),
    [TOKEN_TAG]: token,
  };
}

/** For an update to put on a resource that has been moved, and is still tagged with its old name. */
export function newLabel({ name }: ResourceContext, tags: Tags): Tags {
  const label = tagValue(name);
  return (tags[RESOURCE_TAG] ?? label) === label ? {} : { [RESOURCE_TAG]: label };
}

/** Whether a tag is Calor's or AWS's, which no update removes and no check counts as drift. */
export function isSystemTag(key: string): boolean {
  return key.startsWith(PREFIX) || key.startsWith('aws:');
}

/** Whether this very action made it. */
export function isMadeBy({ token }: ActionContext, tags: Tags): boolean {
  return tags[TOKEN_TAG] === token;
}

/** A name can pass to someone else's resource once ours is gone, so a delete by name asks this first. */
export function isOwnedBy({ owner }: ResourceContext, tags: Tags): boolean {
  return tags[STACK_TAG] === owner;
}
