import type { Command } from 'commander';
import { fromJs } from '../../shared/values/values.ts';
import type { StackApi } from '../common/api.ts';
import { segment } from '../common/http.ts';
import { withWait, withYes, type WaitOptions } from '../common/options.ts';
import { member, read, readAll, snapshotReply, type SnapshotReply } from '../common/replies.ts';
import type { Session, WithSession } from '../common/session.ts';
import { columns, note } from '../common/terminal.ts';
import { checkNotRefused, readPlan } from '../plan/plan.ts';
import { planLines } from '../plan/render.ts';
import { EventFeed, latestMarker } from '../progress/feed.ts';
import { followToEnd } from '../progress/follow.ts';
import { confirm, operate } from '../progress/operation.ts';

function table(snapshots: readonly SnapshotReply[]): string[] {
  const rows = snapshots.map((one) => [one.id, one.name, one.status, one.creation_time, one.status_reason]);
  return columns([['ID', 'NAME', 'STATUS', 'CREATED', 'REASON'], ...rows]);
}

/** Without their data, which holds secrets. */
async function snapshotsOf(stack: StackApi): Promise<SnapshotReply[]> {
  const snapshots = readAll(snapshotReply, member(await stack.call('GET', '/snapshots'), 'snapshots'));
  return snapshots.map(({ raw: _whole, ...summary }) => ({ ...summary, raw: fromJs(summary) }));
}

/** The route of the snapshot with this ID, or of the only one with this name. */
async function routeOf(stack: StackApi, nameOrId: string): Promise<string> {
  const [named, other] = (await snapshotsOf(stack)).filter(({ name }) => name === nameOrId);
  if (other) throw new Error(`Several snapshots are named "${nameOrId}". Give an ID`);
  return `/snapshots/${segment(named?.id ?? nameOrId)}`;
}

async function create(
  session: Session,
  name: string,
  label: string | undefined,
  { wait }: WaitOptions,
): Promise<void> {
  const stack = await session.api.stack(name);
  const feed = new EventFeed(stack, { after: await latestMarker(stack) });
  const { id } = read(snapshotReply, await stack.call('POST', '/snapshots', { body: { name: label } }));
  if (wait) await followToEnd(session, feed, { wanted: /^SNAPSHOT_COMPLETE$/ });
  session.leavesAtOnce = !wait;
  const made = (await snapshotsOf(stack)).filter((snapshot) => snapshot.id === id);
  session.report(made[0]?.raw, table(made));
}

async function list(session: Session, name: string): Promise<void> {
  const snapshots = await snapshotsOf(await session.stackToRead(name));
  session.report(
    snapshots.map(({ raw }) => raw),
    table(snapshots),
  );
}

async function show(session: Session, name: string, which: string): Promise<void> {
  const stack = await session.stackToRead(name);
  const snapshot = read(
    snapshotReply,
    member(await stack.call('GET', await routeOf(stack, which)), 'snapshot'),
  );
  session.report(snapshot.raw, table([snapshot]));
}

async function remove(
  session: Session,
  name: string,
  which: string,
  options: { yes?: boolean },
): Promise<void> {
  const stack = await session.api.stack(name);
  const route = await routeOf(stack, which);
  await confirm(session, `delete the snapshot ${which}`, options);
  await stack.call('DELETE', route, { repeatable: false });
  session.report({ stack_name: stack.name, snapshot: which }, [`Deleted the snapshot ${which}`]);
}

async function restore(
  session: Session,
  name: string,
  which: string,
  options: WaitOptions & { yes?: boolean },
): Promise<void> {
  const stack = await session.api.stack(name);
  const route = await routeOf(stack, which);
  const plan = readPlan(await stack.call('POST', `${route}/plan`, { repeatable: true }));
  note([...planLines(plan, { name: stack.name, simulated: session.isSimulated }), '']);
  checkNotRefused(plan);
  await confirm(session, `put ${stack.name} back as it was at ${which}`, options);
  const body = { approval: plan.approval };
  const start = (): Promise<unknown> => stack.call('POST', `${route}/restore`, { body });
  await operate(session, stack, { ...options, wanted: /^RESTORE_COMPLETE$/, start });
}

export function addSnapshots(program: Command, withSession: WithSession): void {
  const snapshot = program.command('snapshot').description("save a stack's state, and go back to it");
  withWait(snapshot.command('create <name> [snapshot]'))
    .description('take a snapshot')
    .action(withSession(create));
  snapshot.command('list <name>').description("list a stack's snapshots").action(withSession(list));
  snapshot
    .command('show <name> <snapshot>')
    .description('show one; with --json, its data too')
    .action(withSession(show));
  withYes(snapshot.command('delete <name> <snapshot>')).description('delete one').action(withSession(remove));
  withYes(withWait(snapshot.command('restore <name> <snapshot>')))
    .description('put the stack back as it was')
    .action(withSession(restore));
}
