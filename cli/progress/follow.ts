// Follows an operation to its end, by its events at every level.
import { someOf } from '../../shared/values/text.ts';
import { EVERY_LEVEL, unlessMissing, type StackApi } from '../common/api.ts';
import { stepsTo, type ResourceReply, type StackReply } from '../common/replies.ts';
import type { Session } from '../common/session.ts';
import { canRedraw, type Line } from '../common/terminal.ts';
import { LiveTree, PlainLines } from './displays.ts';
import { Failure } from './failure.ts';
import { isAtRest, poll, type EventFeed } from './feed.ts';
import { innermost, statusParts, Tracker } from './tracker.ts';

/** The actions that reach every resource there is. */
const VISITS = ['DELETE', 'SUSPEND', 'RESUME', 'CHECK', 'SNAPSHOT'];

interface Expectation {
  /** The statuses that count as success. */
  readonly wanted: RegExp;
  /** The operation's number, if no other will do. */
  readonly operation?: number;
  /** The resources that it is sure to reach. */
  readonly paths?: readonly (readonly string[])[];
}

/** A rollback has a number of its own, but is how the operation before it ends. */
export function checkNotSuperseded(state: StackReply, mine: number | undefined): void {
  const { operation: latest, stack_name, stack_status } = state;
  if (mine === undefined || latest === mine) return;
  if (latest === mine + 1 && stack_status.startsWith('ROLLBACK_')) return;
  throw new Error(`Another operation took over from this one, and ${stack_name} is now ${stack_status}`);
}

/** Gives the stack's last state, and throws unless that is as expected. */
export async function followToEnd(
  session: Session,
  feed: EventFeed,
  { wanted, operation, paths = [] }: Expectation,
): Promise<StackReply> {
  const { stack } = feed;
  const tracker = new Tracker(stack.id);
  for (const path of paths) tracker.expect(path);
  const advice = (path: string, hook: string): string =>
    session.suggest('signal', stack.name, path, '--clear-hook', hook);
  const display = canRedraw() ? new LiveTree(tracker, advice) : new PlainLines(advice);
  let action: string | undefined;
  session.howToGoOn = () => howToGoOn(session, stack, tracker, action);

  const look = async (): Promise<StackReply | undefined> => {
    // The state is read first, so that no event before the end is missed.
    const state = await stack.state();
    checkNotSuperseded(state, operation);
    const isFirstLook = action === undefined;
    ({ action } = statusParts(state.stack_status));
    if (isFirstLook && canRedraw() && VISITS.includes(action)) {
      for (const resource of await everyResource(stack))
        if (!resource.resource_status.startsWith('INIT_')) tracker.expect(stepsTo(resource));
    }
    const events = (await feed.next()).filter((event) => !tracker.isEcho(event));
    for (const event of events) tracker.see(event);
    tracker.closeFinishedStacks({ isOver: isAtRest(state) && state.stack_status.endsWith('_COMPLETE') });
    display.show(state, events);
    if (isAtRest(state)) return state;
    if (display.wantsWaits()) {
      const resources = await everyResource(stack);
      tracker.seeWaits(resources);
      display.showWaits(resources);
    }
    return undefined;
  };

  const state = await poll(session, look).finally(() => display.close());
  session.howToGoOn = undefined;
  if (!wanted.test(state.stack_status))
    throw new Failure(state, tracker, session.suggest('events', stack.name));
  return state;
}

async function everyResource(stack: StackApi): Promise<ResourceReply[]> {
  return (await stack.resources(EVERY_LEVEL).catch(unlessMissing)) ?? [];
}

function howToGoOn(session: Session, { name }: StackApi, tracker: Tracker, action = 'UPDATE'): Line[] {
  const busy = innermost(tracker.resources.filter(({ stage }) => stage === 'running' || stage === 'paused'));
  const canRollBack = action === 'CREATE' || action === 'UPDATE';
  return [
    'Interrupted. Nothing is lost, and the operation is not cancelled.',
    ...(busy.length > 0 ? [`  Still running: ${someOf(busy.map(({ path }) => path.join('/')))}`] : []),
    `  To resume:     ${session.suggest('events', name, '--follow')}`,
    `  To cancel:     ${session.suggest('cancel', name, ...(canRollBack ? [] : ['--no-rollback']))}`,
  ];
}
