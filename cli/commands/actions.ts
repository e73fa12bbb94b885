// The commands that act on a stack or a resource without changing its template.
import { Option, type Command } from 'commander';
import { HOOKS, type Hook } from '../../shared/environment/environment.ts';
import { parseJson } from '../../shared/syntax/json.ts';
import { readArgument } from '../common/files.ts';
import { leaveRunning, operate, reportState } from '../progress/operation.ts';
import { withWait, type WaitOptions } from '../common/options.ts';
import type { Session, WithSession } from '../common/session.ts';
import { note } from '../common/terminal.ts';

const LOOKS_AFTER_CANCEL = 20;
const LOOK_MILLISECONDS = 100;

type Action<Options> = (session: Session, name: string, options: Options) => Promise<void>;

function act(action: string, wanted: RegExp): Action<WaitOptions> {
  return async (session, name, { wait }) => {
    const stack = await session.api.stack(name);
    const start = (): Promise<unknown> => stack.call('POST', '/actions', { body: { [action]: null } });
    await operate(session, stack, { wait, wanted, start });
  };
}

const cancel: Action<WaitOptions & { rollback: boolean }> = async (session, name, options) => {
  if (options.rollback) return act('cancel', /^ROLLBACK_COMPLETE$/)(session, name, options);
  const stack = await session.api.stack(name);
  await stack.call('POST', '/actions', { body: { cancel_without_rollback: null } });
  if (!options.wait) return leaveRunning(session, stack);
  // Running actions are left to finish, and one may never.
  let state = await stack.state();
  for (let look = 0; state.busy && look < LOOKS_AFTER_CANCEL; look++) {
    await session.pause(LOOK_MILLISECONDS);
    state = await stack.state();
  }
  reportState(session, state);
  if (state.busy)
    note([
      'Actions that had begun are left to finish.',
      `  To follow them:  ${session.suggest('events', stack.name, '--follow')}`,
      `  To stop waiting: ${session.suggest('cancel', stack.name, '--no-rollback')}`,
    ]);
};

async function protect(session: Session, name: string, { off = false }: { off?: boolean }): Promise<void> {
  const stack = await session.api.stack(name);
  await stack.call('POST', '/actions', { body: { [off ? 'unprotect' : 'protect']: null }, repeatable: true });
  session.report({ stack_name: stack.name, termination_protection: !off }, [
    `${stack.name} is ${off ? 'not ' : ''}protected from deletion`,
  ]);
}

interface SignalOptions {
  readonly data?: string;
  readonly dataFile?: string;
  readonly clearHook?: Hook;
}

async function payloadOf({ data, dataFile, clearHook }: SignalOptions): Promise<unknown> {
  if (clearHook) return { unset_hook: clearHook };
  if (dataFile !== undefined) return parseJson(await readArgument(dataFile), dataFile);
  return data === undefined ? null : parseJson(data, '--data');
}

async function signal(
  session: Session,
  name: string,
  resource: string,
  options: SignalOptions,
): Promise<void> {
  const payload = await payloadOf(options);
  const stack = await session.api.stack(name);
  await stack.callResource('POST', resource, '/signal', payload);
  const done = options.clearHook ? `Cleared the ${options.clearHook} hook of` : 'Signalled';
  session.report({ stack_name: stack.name, resource }, [`${done} ${resource}`]);
}

async function markUnhealthy(
  session: Session,
  name: string,
  resource: string,
  { reset, reason }: { reset?: boolean; reason?: string },
): Promise<void> {
  const stack = await session.api.stack(name);
  await stack.callResource('PATCH', resource, '', { mark_unhealthy: !reset, resource_status_reason: reason });
  const outcome = reset ? 'healthy' : 'unhealthy, so the next update replaces it';
  session.report({ stack_name: stack.name, resource, unhealthy: !reset }, [
    `${resource} is marked ${outcome}`,
  ]);
}

export function addActions(program: Command, withSession: WithSession): void {
  program
    .command('signal <name> <resource>')
    .description('signal a resource (parent/child for a nested one), or clear its hook')
    .option('--data <json>', 'what the signal carries')
    .addOption(new Option('--data-file <file>', 'the same from a file, or - for stdin').conflicts('data'))
    .addOption(
      new Option('--clear-hook <hook>', 'let it go on').choices(HOOKS).conflicts(['data', 'dataFile']),
    )
    .action(withSession(signal));
  withWait(program.command('cancel <name>'))
    .description('stop the running operation, and roll it back')
    .option('--no-rollback', 'let running actions finish, and leave the stack as far as it got')
    .action(withSession(cancel));
  program
    .command('protect <name>')
    .description('refuse to delete or abandon a stack')
    .option('--off', 'allow that again')
    .action(withSession(protect));
  const visits = {
    suspend: "suspend a stack's resources",
    resume: 'resume a suspended stack',
    check: "check that a stack's resources are still there, and well",
  };
  for (const [action, description] of Object.entries(visits)) {
    withWait(program.command(`${action} <name>`))
      .description(description)
      .action(withSession(act(action, new RegExp(`^${action.toUpperCase()}_COMPLETE$`))));
  }
  program
    .command('mark-unhealthy <name> <resource>')
    .description('have the next update replace a resource')
    .option('--reason <text>', 'why')
    .option('--reset', 'take the mark away')
    .action(withSession(markUnhealthy));
}
