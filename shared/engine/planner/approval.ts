// An approval is a plan's decisions, tied to the definition that they were made for. The update that brings it
// carries them out, and plans nothing again.
import { createHash } from 'node:crypto';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { environmentSpelling, environmentValue, settingValues } from '../../environment/write.ts';
import { Refusal } from '../../protocol/refusal.ts';
import type { BlobRef } from '../../state/common.ts';
import type { Decisions } from '../../state/plan.ts';
import type { StackRecord } from '../../state/stack.ts';
import { StackData } from '../../store/stack-data.ts';
import { decode, encode } from '../../values/codec.ts';
import { compareText } from '../../values/text.ts';
import { isSameToken } from '../../values/tokens.ts';
import { lastOperationOf } from '../lifecycle/begin.ts';
import { StoredStack } from '../live/live-stack.ts';
import type { Destination } from './plan.ts';

/** Room for the decisions on the largest stack several times over. */
const LONGEST_INFLATED = 32 * 1024 * 1024;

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

/** Changes whenever a plan of the stack could come out otherwise. A signal does not count. */
export function revisionOf(stack: StackRecord): string {
  return `${stack.id}#${lastOperationOf(stack)}#${stack.amendments ?? 0}`;
}

export function checkIsCurrent({ revision }: Decisions, stack: StackRecord): void {
  if (revision !== revisionOf(stack))
    throw new Refusal(
      'outdated',
      `The stack "${stack.name}" has changed since the plan was made. Plan again`,
    );
}

/** Keyed, since the definition holds secrets. */
function sealOf({ data }: StoredStack, { spec, submission, seed }: Destination, decisions: string): string {
  const { source, environment, parameters, location, pinned } = spec;
  const files = new Map([...submission.files].sort(([a], [b]) => compareText(a, b)));
  const values = [environmentValue(environment), settingValues(parameters), environmentSpelling(environment)];
  return data.blobs.token(
    `approval of ${encode([source, values, location, pinned, files, submission.relative, seed, decisions])}`,
  );
}

export function approvalFor(before: StoredStack, destination: Destination, decisions: Decisions): string {
  const text = deflateRawSync(encode(decisions)).toString('base64url');
  return `${sealOf(before, destination, text)}.${text}`;
}

export function readApproval(approval: string, before: StoredStack, destination: Destination): Decisions {
  const [, seal, text] = /^([\da-f]{32})\.([\w-]+)$/.exec(approval) ?? [];
  if (!seal || !text) throw new Refusal('invalid', 'The approval is not one that a plan gave');
  if (!isSameToken(sealOf(before, destination, text), seal))
    throw new Refusal(
      'outdated',
      'The approval is of another plan: the stack, the template, a file, a parameter or a value that it looks up differs. Plan again',
    );
  return decode(
    inflateRawSync(Buffer.from(text, 'base64url'), { maxOutputLength: LONGEST_INFLATED }).toString(),
  ) as Decisions;
}

/** As an operation holds them. */
export async function storeDecisions(
  { blobs }: StackData,
  decisions: Decisions | undefined,
): Promise<{ approved?: BlobRef; plan?: BlobRef }> {
  if (!decisions) return {};
  const { grants, resources } = decisions;
  return {
    approved: await blobs.put(new Map(grants.map((grant) => [grant, true]))),
    plan: resources && (await blobs.put(resources)),
  };
}
