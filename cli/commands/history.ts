// `history` and `rollback`.
import type { Command } from 'commander';
import * as v from 'valibot';
import { wholeNumber, withWait, withYes, type WaitOptions } from '../common/options.ts';
import { member, read, readAll } from '../common/replies.ts';
import type { Session, WithSession } from '../common/session.ts';
import { columns, note, print, type Line } from '../common/terminal.ts';
import { checkNotRefused, readPlan } from '../plan/plan.ts';
import { planLines } from '../plan/render.ts';
import { confirm } from '../progress/operation.ts';
import { follow, startSaved, withFull, withRefresh, type Started } from './deploy.ts';

interface RollbackOptions extends WaitOptions {
  readonly to?: number;
  readonly save?: boolean;
  readonly yes?: boolean;
  readonly full?: boolean;
  readonly refresh?: boolean;
}

const operationReply = v.object({
  operation: v.number(),
  action: v.string(),
  status: v.string(),
  actor: v.nullish(v.string(), ''),
  start_time: v.string(),
  returns_to: v.nullish(v.number()),
  can_return: v.boolean(),
});

const returnReply = v.object({ id: v.string(), returns_to: v.number() });

async function history(session: Session, name: string): Promise<void> {
  const stack = await session.stackToRead(name);
  const operations = readAll(operationReply, member(await stack.call('GET', '/history'), 'operations'));
  const rows = operations.map(({ operation, action, status, start_time, actor, returns_to }) => [
    String(operation),
    returns_to ? `${action} (back to ${returns_to})` : action,
    status,
    start_time,
    actor,
  ]);
  session.report(
    operations.map(({ raw }) => raw),
    columns([['NUMBER', 'ACTION', 'STATUS', 'STARTED', 'BY'], ...rows]),
  );
}

async function rollback(session: Session, name: string, options: RollbackOptions): Promise<void> {
  const started = await startRollback(session, name, options);
  if (started) await follow(session, started, options);
}

/** With --save it only stores the plan. */
async function startRollback(
  session: Session,
  name: string,
  options: RollbackOptions,
): Promise<Started | undefined> {
  const stack = await session.api.stack(name);
  const body = { to: options.to, refresh: options.refresh };
  const plan = readPlan(await stack.call('POST', '/rollback/plan', { body, repeatable: true }));
  const { id, returns_to } = read(returnReply, plan.raw);
  const heading = { name: stack.name, simulated: session.isSimulated };
  const lines: Line[] = [
    `Back to the template and parameters of operation ${returns_to}.`,
    '',
    ...planLines(plan, heading, options),
  ];
  if (options.save) session.report(plan.raw, lines);
  else note([...lines, '']);
  checkNotRefused(plan);
  if (options.save) {
    if (!session.options.json) print(['', `Saved as ${id}. To run it: ${session.suggest('apply', id)}`]);
    return undefined;
  }
  await confirm(session, `take ${stack.name} back to operation ${returns_to}`, options);
  return startSaved(session, stack.name, { ...plan, id });
}

export function addHistory(program: Command, withSession: WithSession): void {
  program
    .command('history <name>')
    .description("list a stack's operations, and who began each")
    .action(withSession(history));
  withYes(withWait(withRefresh(withFull(program.command('rollback <name>')))))
    .description('plan a return to an earlier template and parameters, ask, and run it')
    .option(
      '--to <number>',
      'the operation, from "history"; by default the last that left the stack otherwise',
      wholeNumber(1),
    )
    .option('--save', 'only store the plan, and print an ID for "apply"')
    .action(withSession(rollback));
}
