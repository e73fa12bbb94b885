// The URL at which a stack's servers read their metadata and send signals.
import type { Answer } from '../../definition/lookups.ts';
import type { StackData } from '../../store/stack-data.ts';
import type { Host } from '../runtime/host.ts';

/** It comes from the tree's key, so it is stored nowhere and lasts as long as the stack. */
export function stackUrlToken(data: StackData, stackId: string): string {
  return data.blobs.token(`helper scripts of ${stackId}`);
}

export async function stackUrl({ store, options, setup }: Host, stackId: string): Promise<Answer> {
  const stack = await store.stack(stackId);
  if (!stack) return { problem: 'does not exist yet', missing: true };
  const token = stackUrlToken(await store.dataOf(stack), stackId);
  return {
    value: `${options.signalBase()}/v1/signal/${stackId}/${setup.plugins.naming.stackUrlSegment}/${token}`,
    secret: true,
  };
}
