// The URL at which a stack's servers reach it with cfn-init, cfn-hup and cfn-signal.
import { isLoopback } from '../../builtins/common/types/loopback.ts';
import type { StackData } from '../../store/stack-data.ts';
import type { Answer } from '../../builtins/cloudformation/format/lookups.ts';
import type { Host } from '../runtime/host.ts';

/** It stands where a signal URL has its resource. */
export const CFN_SEGMENT = '~cfn';

/** It comes from the tree's key, so it is stored nowhere and lasts as long as the stack. */
export function cfnToken(data: StackData, stackId: string): string {
  return data.blobs.token(`helper scripts of ${stackId}`);
}

export async function cfnUrl({ store, options }: Host, stackId: string): Promise<Answer> {
  const stack = await store.stack(stackId);
  if (!stack) return { problem: 'does not exist yet', missing: true };
  const token = cfnToken(await store.dataOf(stack), stackId);
  return { value: `${options.signalBase()}/v1/signal/${stackId}/${CFN_SEGMENT}/${token}`, secret: true };
}

/** The base of signal URLs, if it is on this machine and the cloud is not. */
export function unreachableBase({ options, setup }: Host, project: string): string | undefined {
  const base = options.signalBase();
  if (!options.cloud || !isLoopback(base)) return undefined;
  // The SDK reads this variable itself, so a client's configuration need not name it.
  const { endpoint = process.env.AWS_ENDPOINT_URL } = options.cloud(project, setup.location.region);
  return isLoopback(endpoint) ? undefined : base;
}
