// What a user has seen of a plan, for the update to be held to.
import { createHash } from 'node:crypto';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { BlobRef, StackRecord } from '../../state/records.ts';
import type { StackData } from '../../store/stack-data.ts';
import { lastOperationOf } from '../lifecycle/begin.ts';
import { Refusal } from '../../protocol/refusal.ts';

/** Room for the keys of the largest stack several times over. */
const LONGEST_INFLATED = 16 * 1024 * 1024;

function versionOf(stack: StackRecord): string {
  return `${stack.id}#${lastOperationOf(stack)}`;
}

/** What a plan may allow for one instance. */
export const GRANTS = {
  /** It covers the others. */
  destroy: (key: string): string => key,
  /** It may be replaced, but the old one must be kept. */
  replace: (key: string): string => `${key}:replace`,
  part: (key: string, part: string): string =>
    `${key}:${createHash('sha256').update(part).digest('base64url')}`,
  anyPart: (key: string): string => `${key}:parts`,
};

export function approvalFor(stack: StackRecord, grants: Iterable<string>): string {
  return deflateRawSync([versionOf(stack), ...grants].join(' ')).toString('base64url');
}

function read(approval: string): string[] {
  try {
    return inflateRawSync(Buffer.from(approval, 'base64url'), { maxOutputLength: LONGEST_INFLATED })
      .toString()
      .split(' ');
  } catch {
    throw new Refusal('invalid', 'The approval is not one that a plan gave');
  }
}

export function checkIsCurrent(approval: string, stack: StackRecord): void {
  if (read(approval)[0] !== versionOf(stack))
    throw new Refusal(
      'outdated',
      `The stack "${stack.name}" has changed since the plan was made. Plan again`,
    );
}

export function storeApproval({ blobs }: StackData, approval: string): Promise<BlobRef> {
  return blobs.put(
    new Map(
      read(approval)
        .slice(1)
        .map((key) => [key, true]),
    ),
  );
}
