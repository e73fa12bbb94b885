// What an archive must be for an adopt to begin.
import { Refusal } from '../../protocol/refusal.ts';
import { someOf } from '../../values/text.ts';
import type { Value } from '../../values/values.ts';
import { leftBehindIn, ownersIn } from '../archives/facts.ts';
import { checkUnowned } from '../lifecycle/ownership.ts';
import type { Host } from '../runtime/host.ts';

/** The stack item must stay small. */
const MOST_OWNERS = 50;

/** Gives the IDs of the stacks that the resources have belonged to. */
export async function checkAdoptable(host: Host, project: string, data: Value): Promise<string[]> {
  const left = leftBehindIn(data);
  if (left.length > 0)
    throw new Refusal(
      'invalid',
      `The archive has left behind ${someOf(left)}, which an adopt cannot take. ` +
        'Delete them or give them another owner, and then remove "left_behind" from the archive',
    );
  const owners = ownersIn(data).slice(0, MOST_OWNERS);
  await checkUnowned(host, project, owners);
  return owners;
}
