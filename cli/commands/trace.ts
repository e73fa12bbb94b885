import type { Command } from 'commander';
import * as v from 'valibot';
import { durationText } from '../common/format.ts';
import { segment } from '../common/http.ts';
import { wholeNumber } from '../common/options.ts';
import { member, readAll, type Read } from '../common/replies.ts';
import type { Session, WithSession } from '../common/session.ts';
import { columns } from '../common/terminal.ts';

const executionReply = v.object({
  name: v.string(),
  parent: v.nullish(v.string()),
  stack: v.string(),
  action: v.string(),
  resource: v.nullish(v.string()),
  status: v.string(),
  result: v.nullish(v.string()),
  started_at: v.string(),
  ended_at: v.nullish(v.string()),
  link: v.nullish(v.string()),
});

type Execution = Read<typeof executionReply>;

/** An execution whose parent has yet to be noted is shown at the top. */
function treeRows(executions: readonly Execution[]): string[][] {
  const children = new Map<string | undefined, Execution[]>(executions.map(({ name }) => [name, []]));
  const tops: Execution[] = [];
  for (const execution of executions) (children.get(execution.parent ?? undefined) ?? tops).push(execution);
  const rowsOf = (execution: Execution, indent: string): string[][] => {
    const { name, stack, action, resource, status, result, started_at, ended_at, link } = execution;
    const elapsed = (ended_at ? Date.parse(ended_at) : Date.now()) - Date.parse(started_at);
    const took = elapsed < 10_000 ? `${(elapsed / 1000).toFixed(2)}s` : durationText(elapsed);
    const cause = status === 'FAILED' ? (result ?? '') : '';
    return [
      [indent + (resource ?? `${action} ${stack}`), status, took, link ?? name, cause],
      ...(children.get(name) ?? []).flatMap((child) => rowsOf(child, `${indent}  `)),
    ];
  };
  return tops.flatMap((top) => rowsOf(top, ''));
}

async function trace(session: Session, name: string, query: { operation?: number }): Promise<void> {
  const reply = await (await session.caughtUp()).call('GET', `/traces/${segment(name)}`, { query });
  const executions = member(reply, 'executions');
  const rows = treeRows(readAll(executionReply, executions));
  if (rows.length === 0) throw new Error(`There is no trace of that operation of ${name}`);
  session.report(executions, columns([['EXECUTION', 'STATUS', 'TOOK', 'WHERE', 'CAUSE'], ...rows]));
}

export function addTrace(program: Command, withSession: WithSession): void {
  program
    .command('trace <name>')
    .description("show the executions of a stack's latest operation, with durations and console links")
    .option('--operation <number>', 'an earlier one; the first is 1', wholeNumber(1))
    .action(withSession(trace));
}
