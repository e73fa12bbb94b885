import {
  parseJson,
  pythonJson,
  type ActionContext,
  type Outcome,
  type ResourceContext,
  type ResourcePlugin,
  type Sibling,
} from '../../../plugin.ts';
import { waitUntil } from '../types/actions.ts';
import { atLeast, between } from '../types/schemas.ts';
import { HANDLES, reasonOf, signalsIn, type Signal } from './signals.ts';

const REASONS_SHOWN = 5;

/** What one dialect calls the type, its properties and its attribute. */
interface Dialect {
  readonly type: string;
  readonly handle: string;
  readonly timeout: string;
  readonly timeoutType: 'number' | 'integer';
  readonly count: string;
  readonly data: string;
}

function reasonsOf(signals: readonly Signal[]): string {
  const latest = signals.slice(-REASONS_SHOWN).map(reasonOf);
  return (signals.length > REASONS_SHOWN ? ['...', ...latest] : latest).join('; ');
}

/** Goes by when signals arrived, so that the verdict is the same however late it is asked for. */
function judge(handle: Sibling, count: number, seconds: number, { startedAt, now }: ActionContext): Outcome {
  const deadline = startedAt + seconds * 1000;
  const inTime = signalsIn(handle.state)
    .filter(({ at }) => at <= deadline)
    .sort((a, b) => a.at - b.at);
  const successes = inTime.filter(({ status }) => status === 'SUCCESS');
  const enoughAt = Math.max(startedAt, successes[count - 1]?.at ?? Infinity);
  const failures = inTime.filter(({ status, at }) => status === 'FAILURE' && at <= enoughAt);
  if (failures.length > 0) throw new Error(`WaitConditionFailure: ${reasonsOf(failures)}`);
  if (successes.length >= count) return { done: true };
  const soFar = `${successes.length} of ${count} received${successes.length > 0 ? ` - ${reasonsOf(successes)}` : ''}`;
  if (now >= deadline) throw new Error(`WaitConditionTimeout: ${soFar}`);
  return { ...waitUntil(deadline, now), reason: `Waiting for signals to "${handle.name}": ${soFar}` };
}

export function waitConditionType(dialect: Dialect): ResourcePlugin {
  const handleOf = (context: ResourceContext, watch: boolean): Promise<Sibling | undefined> =>
    context.sibling(context.properties.string(dialect.handle) ?? '', { watch });

  async function wait(context: ActionContext): Promise<Outcome> {
    const handle = await handleOf(context, true);
    if (!handle) throw new Error(`Its ${dialect.handle} is not a wait condition handle in this stack`);
    if (!HANDLES.includes(handle.type)) throw new Error(`"${handle.name}" is not a wait condition handle`);
    // In a rehearsal there is no server to send the signals.
    if (handle.properties.string('signal_transport') === 'NO_SIGNAL' || context.stack.location.simulated)
      return { done: true };
    const { properties } = context;
    return judge(
      handle,
      properties.number(dialect.count) ?? 1,
      properties.number(dialect.timeout) ?? 0,
      context,
    );
  }

  return {
    type: dialect.type,
    description: 'Waits until a handle has received enough signals. One FAILURE signal fails it.',
    properties: {
      [dialect.handle]: {
        type: 'string',
        description: 'A reference to a handle in the same stack.',
        required: true,
      },
      [dialect.timeout]: {
        type: dialect.timeoutType,
        description: 'Seconds to wait.',
        required: true,
        constraints: between(1n, 43_200n),
      },
      [dialect.count]: {
        type: 'integer',
        description: 'How many SUCCESS signals to wait for.',
        default: 1n,
        constraints: atLeast(1n),
        update: 'in-place',
      },
    },
    attributes: {
      // It is how a server hands back a token or a password.
      [dialect.data]: {
        type: 'string',
        description: "JSON text: each signal's data, by its ID.",
        secret: true,
      },
    },
    create: wait,
    update: wait,
    cancel: () => {},
    onlyWaits: true,
    referenceId: ({ name }) => name,
    async attribute(context) {
      const signals = signalsIn((await handleOf(context, false))?.state);
      return pythonJson(new Map(signals.map(({ id, data }) => [id, parseJson(data)])), false);
    },
  };
}
