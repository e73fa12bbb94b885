// What an archive must be for an adopt to begin.
import { Refusal } from '../../protocol/refusal.ts';
import type { Value } from '../../values/values.ts';
import { leftBehindIn, ownersIn } from '../archives/facts.ts';
import { checkUnowned } from '../lifecycle/ownership.ts';
import type { Host } from '../runtime/host.ts';

const MOST_LISTED = 5;
/** The stack item must stay small. */
const MOST_OWNERS = 50;

export function listed(names: readonly string[]): string {
  const rest = names.length - MOST_LISTED;
  return names.slice(0, MOST_LISTED).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

/** Gives the IDs of the stacks that the resources have belonged to. */
export async function checkAdoptable(host: Host, project: string, data: Value): Promise<string[]> {
  const left = leftBehindIn(data);
  if (left.length > 0)
    throw new Refusal(
      'invalid',
      `The archive has left behind ${listed(left)}, which an adopt cannot take. ` +
        'Delete them or give them another owner, and then remove "left_behind" from the archive',
    );
  const owners = ownersIn(data).slice(0, MOST_OWNERS);
  await checkUnowned(host, project, owners);
  return owners;
}
