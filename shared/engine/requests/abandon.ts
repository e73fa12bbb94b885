// Forgetting a stack, once it is sure that its archive can bring it back.
import { LIMITS } from '../../values/limits.ts';
import { sizeOf } from '../../values/size.ts';
import { jsonText, someOf } from '../../values/text.ts';
import type { ValueMap } from '../../values/values.ts';
import { checkDeletable } from '../exports/links.ts';
import { beginAtRest } from './commands.ts';
import type { Host } from '../runtime/host.ts';
import { StoredStack } from '../live/live-stack.ts';
import { Refusal } from '../../protocol/refusal.ts';
import { afterRefresh, checkAtRest, checkIsTop, isHalfAdopted, isUnfinished } from '../lifecycle/states.ts';
import { checkUnprotected } from '../lifecycle/protection.ts';
import { leftBehindIn } from '../archives/facts.ts';
import { archiveStack } from '../archives/write.ts';
import { isTemplateError } from '../../values/diagnostics.ts';
import { planTree } from '../planner/plan.ts';
import { TYPE_CHANGED } from '../../plan/decide.ts';

/** For the rest of the request that adopts it. */
const MARGIN = 4096;

function limitPassed(archive: ValueMap): string | undefined {
  const { items, text } = sizeOf(archive);
  if (items + MARGIN > LIMITS.requestNodes) return `${LIMITS.requestNodes} nodes`;
  if (text > LIMITS.exportSize || Buffer.byteLength(jsonText(archive)) + MARGIN > LIMITS.exportSize)
    return `${LIMITS.exportSize} bytes`;
  const isTooLong = jsonText(archive.get('template') ?? null).length > LIMITS.fileSize;
  return isTooLong ? `${LIMITS.fileSize} characters for its template` : undefined;
}

async function leftOutOf(live: StoredStack, archive: ValueMap): Promise<string[]> {
  const { host, stack, stored, definition } = live;
  const left = leftBehindIn(archive);
  if (left.length > 0 || !isUnfinished(stack) || stack.action === 'DELETE') return left;
  // A nested stack that the update never reached still has what its new template drops, or gives another type.
  const destination = { spec: stored.spec, submission: await stored.submitted() };
  const plan = await planTree(host, destination, definition.identifier, live).catch((error: unknown) => {
    // A stack that cannot even be planned, for want of a plugin, must still be able to go.
    if (!isTemplateError(error) && !(error instanceof Refusal)) throw error;
  });
  return (plan?.view.resources ?? []).flatMap(
    ({ parents, name, change, cause, certain, retained, current }) =>
      current?.physicalId !== undefined &&
      ((change === 'delete' && certain && !retained) || cause === TYPE_CHANGED)
        ? [...parents, name].join('/')
        : [],
  );
}

export async function abandonStack(host: Host, stackId: string, isWhole: boolean): Promise<ValueMap> {
  const seen = await afterRefresh(host, stackId);
  checkIsTop(seen);
  checkAtRest(seen);
  checkUnprotected(seen);
  await checkDeletable(host, seen);
  const live = await StoredStack.open(host, seen);
  const archive = new Map(await archiveStack(live)).set('abandoned', true);
  const refuse = (why: string): Refusal =>
    new Refusal('not-supported', `The stack "${seen.name}" was not abandoned: ${why}`);
  if (isWhole && isHalfAdopted(seen) && !seen.vacant)
    throw refuse(
      'its adopt fell short, so its archive would lack resources. Delete it, which deletes none, and keep the archive that it was adopted from',
    );
  const limit = limitPassed(archive);
  if (limit) throw refuse(`its archive is past the limit of ${limit}, so it could not be adopted`);
  const left = isWhole ? await leftOutOf(live, archive) : [];
  if (left.length > 0)
    throw refuse(
      `an unfinished update has left behind ${someOf(left)}, which no stack would then own. ` +
        'Finish the update first, or pass --force',
    );
  const abandoned = await live.data.blobs.put(archive);
  await beginAtRest(host, stackId, { action: 'DELETE', retain: true }, (stack) => {
    checkUnprotected(stack);
    if (stack.operation.number !== seen.operation.number)
      throw new Refusal('in-progress', `The stack "${stack.name}" changed while it was archived`);
    return { abandoned };
  });
  return archive;
}
