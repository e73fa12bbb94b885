// The commands that only read.
import type { Command } from 'commander';
import type { Showing } from '../../shared/protocol/requests.ts';
import { didYouMean } from '../../shared/values/diagnostics.ts';
import { compareText } from '../../shared/values/text.ts';
import { EMPTY_MAP, isMap, type Value, type ValueMap } from '../../shared/values/values.ts';
import { EVERY_LEVEL } from '../common/api.ts';
import {
  eventLine,
  outputErrors,
  outputValues,
  reasonText,
  section,
  statusText,
  valueLines,
  valueText,
} from '../common/format.ts';
import { wholeNumber } from '../common/options.ts';
import { EventFeed, isAtRest, poll } from '../progress/feed.ts';
import { member, pathOf } from '../common/replies.ts';
import type { Session, WithSession } from '../common/session.ts';
import { columns, note, print, printJson, printVerbatim } from '../common/terminal.ts';

function mapOf(value: Value): ValueMap {
  return isMap(value) ? value : EMPTY_MAP;
}

async function list(session: Session, options: { deleted?: boolean; nested?: boolean }): Promise<void> {
  const stacks = await (
    await session.caughtUp()
  ).stacks({ show_deleted: options.deleted, show_nested: options.nested });
  stacks.sort((a, b) => compareText(a.stack_name, b.stack_name));
  const rows = stacks.map((stack) => [
    stack.stack_name,
    statusText(stack),
    stack.updated_time || stack.creation_time,
    stack.id,
  ]);
  session.report(
    stacks.map(({ raw }) => raw),
    columns([['NAME', 'STATUS', 'CHANGED', 'ID'], ...rows]),
  );
}

async function show(session: Session, name: string): Promise<void> {
  const stack = await (await session.stackToRead(name)).show();
  const facts = Object.entries({
    Name: stack.stack_name,
    ID: stack.id,
    Status: statusText(stack),
    Reason: stack.stack_status_reason,
    Description: stack.description.trim(),
    Created: stack.creation_time,
    Updated: stack.updated_time,
    Tags: stack.tags.join(', '),
    Protection: stack.termination_protection ? 'it cannot be deleted or abandoned' : '',
  });
  session.report(stack.raw, [
    ...columns(facts.filter(([, text]) => text !== '')),
    ...section('Parameters', mapOf(member(stack.raw, 'parameters'))),
    ...section('Outputs', outputValues(stack.outputs)),
  ]);
  note(outputErrors(stack.outputs).map((error) => `warning: ${error}`));
}

async function outputs(session: Session, name: string, key: string | undefined): Promise<void> {
  const all = (await (await session.stackToRead(name)).show({ secretOutputs: true })).outputs;
  const chosen = all.filter(({ output_key }) => key === undefined || output_key === key);
  const values = outputValues(chosen);
  const errors = outputErrors(chosen);
  if (key === undefined) {
    session.report(values, valueLines(values));
    note(errors.map((error) => `error: ${error}`));
    if (errors.length > 0) process.exitCode = 1;
    return;
  }
  const value = values.get(key);
  const hint = didYouMean(
    key,
    all.map(({ output_key }) => output_key),
  );
  if (value === undefined) throw new Error(`${name} has no output "${key}"${hint ? `. ${hint}` : ''}`);
  if (errors.length > 0) throw new Error(errors.join());
  if (session.options.json) printJson(value);
  else printVerbatim(valueText(value));
}

async function resources(
  session: Session,
  name: string,
  { depth, reveal }: Showing & { depth?: number },
): Promise<void> {
  const found = await (await session.stackToRead(name)).resources(depth ?? EVERY_LEVEL, reveal);
  found.sort((a, b) => compareText(pathOf(a), pathOf(b)));
  const rows = found.map((resource) => [
    pathOf(resource),
    resource.resource_type,
    resource.resource_status,
    reasonText(resource.resource_status_reason),
  ]);
  session.report(
    found.map(({ raw }) => raw),
    columns([['RESOURCE', 'TYPE', 'STATUS', 'REASON'], ...rows]),
  );
}

async function events(session: Session, name: string, { follow }: { follow?: boolean }): Promise<void> {
  const isWhole = session.options.json;
  if (!follow) {
    const all = await new EventFeed(await session.stackToRead(name), { isWhole }).next();
    return session.report(
      all.map(({ raw }) => raw),
      all.map((event) => eventLine(event)),
    );
  }
  const feed = new EventFeed(await session.api.stack(name), { isWhole });
  await poll(session, async () => {
    const state = await feed.stack.state();
    for (const event of await feed.next()) {
      if (session.options.json) printJson(event.raw, {});
      else print([eventLine(event)]);
    }
    return isAtRest(state) || undefined;
  });
}

export function addInspect(program: Command, withSession: WithSession): void {
  program
    .command('list')
    .description('list the stacks')
    .option('--deleted', 'deleted ones too')
    .option('--nested', 'nested ones too')
    .action(withSession(list));
  program
    .command('show <name>')
    .description("show a stack's status, parameters and outputs")
    .action(withSession(show));
  program
    .command('outputs <name> [key]')
    .description("print a stack's outputs, or one value, secrets included")
    .action(withSession(outputs));
  program
    .command('resources <name>')
    .description("list a stack's resources")
    .option('--depth <levels>', 'levels of nested stacks (default: all)', wholeNumber(0))
    .option('--reveal', 'with --json, give physical IDs that hold secrets in clear')
    .action(withSession(resources));
  program
    .command('events <name>')
    .description("list a stack's events, at every level")
    .option('-f, --follow', 'go on until the stack is at rest')
    .action(withSession(events));
  for (const [what, title] of Object.entries({ template: 'template', environment: 'merged environment' })) {
    const printIt = async (session: Session, name: string, { reveal }: Showing): Promise<void> =>
      printJson(await (await session.stackToRead(name)).call('GET', `/${what}`, { query: { reveal } }));
    program
      .command(`${what} <name>`)
      .description(`print a stack's ${title}, as JSON`)
      .option('--reveal', 'give secrets in clear')
      .action(withSession(printIt));
  }
}
