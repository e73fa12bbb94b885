// Termination protection.
import type { StackRecord } from '../../state/records.ts';
import type { Host } from '../runtime/host.ts';
import { Refusal } from '../../protocol/refusal.ts';
import { checkExists, checkIsTop } from './states.ts';

export async function setProtection({ store }: Host, stackId: string, isOn: boolean): Promise<void> {
  await store.changeStack(stackId, (stack) => {
    if (!stack) return stack;
    checkExists(stack);
    checkIsTop(stack);
    if (isOn && stack.action === 'DELETE' && !stack.operation.ended)
      throw new Refusal('in-progress', `The stack "${stack.name}" is being deleted. Cancel that first`);
    return { ...stack, terminationProtection: isOn || undefined };
  });
}

/** A stack whose create or adopt was rolled back has nothing to protect. */
export function checkUnprotected({ name, terminationProtection, vacant }: StackRecord): void {
  if (terminationProtection && !vacant)
    throw new Refusal(
      'not-supported',
      `The stack "${name}" has termination protection. To turn it off, run "calor protect ${name} --off"`,
    );
}
