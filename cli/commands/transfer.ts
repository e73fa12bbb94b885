// Handing a stack's resources over, without touching them.
import type { Command } from 'commander';
import { isList, isMap, type Value } from '../../shared/template/values.ts';
import { readArgument } from '../files.ts';
import { valueText } from '../format.ts';
import { confirm, leaveRunning, reportWithOutputs } from '../operation.ts';
import { withWait, withYes, type WaitOptions } from '../options.ts';
import { EventFeed } from '../progress/feed.ts';
import { followToEnd } from '../progress/follow.ts';
import { member } from '../replies.ts';
import type { Session, WithSession } from '../session.ts';
import { note, printJson } from '../terminal.ts';

/** One line for each old resource that the export names, at any depth. */
function leftBehind(stack: Value, parents = ''): string[] {
  const [left, resources] = [member(stack, 'left_behind'), member(stack, 'resources')];
  const line = (entry: Value): string => {
    const [name, type, id] = ['name', 'type', 'resource_id'].map((key) => valueText(member(entry, key)));
    return `warning: An unfinished update left ${parents}${name} (${type} ${id}) behind. An adopt will not take it`;
  };
  return [
    ...(isList(left) ? left.map(line) : []),
    ...(isMap(resources)
      ? [...resources].flatMap(([name, one]) => leftBehind(one, `${parents}${name}/`))
      : []),
  ];
}

async function abandon(session: Session, name: string, options: { yes?: boolean }): Promise<void> {
  const stack = await session.api.stack(name);
  await confirm(session, `forget ${stack.name} and leave its resources as they are`, options);
  const feed = await EventFeed.fromNow(stack);
  const exported = await stack.call('DELETE', '/abandon', { repeatable: false });
  printJson(exported);
  note(leftBehind(exported));
  session.hasReported = true;
  await followToEnd(session, feed, { wanted: /^DELETE_COMPLETE$/ });
}

async function adopt(session: Session, name: string, file: string, { wait }: WaitOptions): Promise<void> {
  const stack = await session.api.create(name, { adopt_stack_data: await readArgument(file) });
  if (!wait) return leaveRunning(session, stack);
  await followToEnd(session, new EventFeed(stack), { wanted: /^ADOPT_COMPLETE$/ });
  reportWithOutputs(session, await stack.show());
}

export function addTransfer(program: Command, withSession: WithSession): void {
  withYes(program.command('abandon <name>'))
    .description('forget a stack, keep its resources, and print its export')
    .action(withSession(abandon));
  withWait(program.command('adopt <name> <export>'))
    .description('make a stack of the resources in an export')
    .action(withSession(adopt));
}
