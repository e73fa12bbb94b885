// `plan`, `up`, `apply` and `down`.
import { Option, type Command } from 'commander';
import * as v from 'valibot';
import { someOf } from '../../shared/values/text.ts';
import { messageOf } from '../../shared/values/thrown.ts';
import { ApiError, unlessMissing, type StackApi } from '../common/api.ts';
import { isAssembly, namesApp } from '../common/assembly-folder.ts';
import { OutcomeUnknown, segment } from '../common/http.ts';
import { confirm, leaveRunning, operate, reportWithOutputs } from '../progress/operation.ts';
import {
  collect,
  wholeNumber,
  withInputs,
  withPackaging,
  withWait,
  withYes,
  type WaitOptions,
} from '../common/options.ts';
import { commentLines, type CommentPart } from '../plan/markdown.ts';
import {
  certainPaths,
  checkNotRefused,
  hasChanges,
  losses,
  readPlan,
  type Change,
  type Plan,
} from '../plan/plan.ts';
import { Proposal, type ProposalOptions } from '../plan/proposal.ts';
import { planLines } from '../plan/render.ts';
import { EventFeed, latestMarker, type Marker } from '../progress/feed.ts';
import { checkNotSuperseded, followToEnd } from '../progress/follow.ts';
import { read } from '../common/replies.ts';
import type { Session, WithSession } from '../common/session.ts';
import { note, print } from '../common/terminal.ts';

interface UpOptions extends ProposalOptions, WaitOptions {
  readonly yes?: boolean;
}

interface PlanOptions extends ProposalOptions {
  readonly detailedExitcode?: boolean;
  readonly save?: boolean;
  readonly format?: 'text' | 'markdown';
  /** Collects what would be printed. */
  readonly comment?: CommentPart[];
}

export interface Started {
  readonly stack: StackApi;
  /** Absent for a new stack. */
  readonly after?: Marker;
  readonly operation: number;
  /** In place of the plan, which is too large to hold through the run. */
  readonly paths: readonly Change['resource_path'][];
}

const savedReply = v.object({ stack_name: v.string(), simulated: v.boolean() });

const MOST_CREATE_ATTEMPTS = 3;
const HAS_CHANGES = 2;

async function showPlan(
  session: Session,
  name: string,
  template: string | undefined,
  options: PlanOptions,
): Promise<boolean> {
  const proposal = await Proposal.of(session, name, template, options);
  const { plan, lines } = await proposal.plan(options.save);
  if (options.save) await proposal.upload();
  const apply = plan.id ? session.suggest('apply', plan.id) : undefined;
  if (options.comment) options.comment.push({ name, plan, lines, apply });
  else session.report(plan.raw, lines);
  checkNotRefused(plan);
  if (options.detailedExitcode && !hasChanges(plan) && plan.drift.some(({ status }) => status === 'unknown'))
    throw new Error(
      'Not every resource could be read, so there may be changes. Pass --no-refresh to go by the template alone',
    );
  if (apply && !session.options.json && !options.comment)
    print(['', `Saved as ${plan.id}. To run it: ${apply}`]);
  return hasChanges(plan);
}

function onlyTemplate([template, extra]: readonly string[]): string | undefined {
  if (extra === undefined) return template;
  throw new Error(`A stack has one template, so "${extra}" is one argument too many`);
}

async function planAny(session: Session, first: string, rest: string[], options: PlanOptions): Promise<void> {
  const changes = await (namesApp(first, rest, options)
    ? new (await import('../cdk/app.ts')).App(session, first, rest, options).plan(showPlan)
    : showPlan(session, first, onlyTemplate(rest), options));
  if (options.detailedExitcode && changes) process.exitCode = HAS_CHANGES;
}

/** The comment also tells of a failure, so that it can take the place of an earlier one. */
async function planAs(session: Session, first: string, rest: string[], options: PlanOptions): Promise<void> {
  if (options.format !== 'markdown') return planAny(session, first, rest, options);
  if (session.options.json) throw new Error('Choose one of --json and --format markdown');
  const comment: CommentPart[] = [];
  await planAny(session, first, rest, { ...options, comment }).catch((error: unknown) => {
    print(commentLines(comment, messageOf(error)));
    throw error;
  });
  print(commentLines(comment));
}

async function upAny(session: Session, first: string, rest: string[], options: UpOptions): Promise<void> {
  await (namesApp(first, rest, options)
    ? new (await import('../cdk/app.ts')).App(session, first, rest, options).up(up)
    : up(session, first, onlyTemplate(rest), options));
}

async function up(
  session: Session,
  name: string,
  template: string | undefined,
  options: UpOptions,
): Promise<void> {
  const proposal = await Proposal.of(session, name, template, options);
  await follow(session, await start(session, proposal, options), options);
}

async function apply(session: Session, id: string, options: WaitOptions & { full?: boolean }): Promise<void> {
  await follow(session, await showAndStart(session, id, options), options);
}

/** Naming the plan approves it, so nothing is asked. */
async function showAndStart(session: Session, id: string, options: { full?: boolean }): Promise<Started> {
  const { api } = session;
  const plan = readPlan(await api.call('GET', `/plans/${segment(id)}`));
  const { stack_name: name, simulated } = read(savedReply, plan.raw);
  const { cloud } = session.options;
  if (simulated && cloud)
    throw new Error(`The plan is of a simulated stack, so it takes no --cloud ${cloud}`);
  if (simulated) session.markSimulated(name);
  note([...planLines(plan, { name, simulated }, options), '']);
  return startSaved(session, name, { ...plan, id });
}

export async function startSaved(
  { api }: Session,
  name: string,
  plan: Plan & { id: string },
): Promise<Started> {
  const before = plan.action === 'update' ? await api.stack(name).catch(unlessMissing) : undefined;
  const after = before && (await latestMarker(before, 0));
  return { ...(await api.apply(plan.id)), after, paths: certainPaths(plan) };
}

export async function follow(
  session: Session,
  { stack, after, operation, paths }: Started,
  { wait }: WaitOptions,
): Promise<void> {
  if (!wait) return leaveRunning(session, stack);
  const feed = new EventFeed(stack, { after, operation });
  await followToEnd(session, feed, { wanted: /^(?:CREATE|UPDATE)_COMPLETE$/, operation, paths });
  const state = await stack.show();
  checkNotSuperseded(state, operation);
  reportWithOutputs(session, state);
}

async function start(session: Session, proposal: Proposal, options: UpOptions): Promise<Started> {
  for (let attempt = 1; ; attempt++) {
    try {
      const { stack, plan, lines } = await proposal.plan();
      note([...lines, '']);
      checkNotRefused(plan);
      if (stack) return await update(session, stack, proposal, plan, options);
      await proposal.upload();
      const created = await proposal.explained(session.api.create(proposal.name, proposal.body));
      return { stack: created, operation: 1, paths: certainPaths(plan) };
    } catch (error) {
      // If the stack has come to exist, whoever made it, an update brings it to the same end.
      const mayExist =
        error instanceof OutcomeUnknown || (error instanceof ApiError && error.type === 'StackExists');
      if (!mayExist || attempt === MOST_CREATE_ATTEMPTS) throw error;
    }
  }
}

async function update(
  session: Session,
  stack: StackApi,
  proposal: Proposal,
  plan: Plan,
  options: UpOptions,
): Promise<Started> {
  const lost = [...new Set(losses(plan).map(({ resource_path }) => resource_path.join('/')))];
  const inPart = plan.resources.some(({ destroys }) => destroys.length > 0);
  if (lost.length > 0)
    await confirm(session, `delete or replace ${inPart ? 'all or part of ' : ''}${someOf(lost)}`, options);
  await proposal.upload();
  const after = await latestMarker(stack, 0);
  const body = { ...proposal.body, approval: plan.approval };
  const reply = await proposal.explained(stack.call(proposal.method, '', { body }));
  const { operation } = read(v.object({ operation: v.number() }), reply);
  return { stack, after, operation, paths: certainPaths(plan) };
}

async function down(
  session: Session,
  first: string,
  rest: string[],
  options: WaitOptions & { yes?: boolean },
): Promise<void> {
  const remove = (stack: StackApi): Promise<void> => {
    // Another delete may have just finished.
    const start = (): Promise<unknown> => stack.call('DELETE').catch(unlessMissing);
    return operate(session, stack, { ...options, wanted: /^DELETE_COMPLETE$/, start, depth: 0 });
  };
  if (isAssembly(first)) {
    const stacks = await new (await import('../cdk/app.ts')).App(session, first, rest, options).toDelete();
    await confirm(
      session,
      `delete ${stacks.map(({ name }) => name).join(', ')}, with all resources`,
      options,
    );
    return session.reportEach(stacks, remove);
  }
  if (rest.length > 0) throw new Error('Name one stack. Only the folder of a CDK app takes more arguments');
  const stack = await session.api.stack(first);
  await confirm(session, `delete ${stack.name} and its resources`, options);
  return remove(stack);
}

function takingApp(program: Command, verb: string, usual: string): Command {
  return program
    .command(`${verb} <name> [more...]`)
    .usage(`[options] ${usual}\n   or: ${program.name()} ${verb} [options] cdk.out [STACK]...`);
}

export function withRefresh(command: Command): Command {
  return command.option('--no-refresh', 'do not read the resources from their cloud first');
}

export function withFull(command: Command): Command {
  return command.option('--full', 'fold nothing in the plan: every member of a group, every line of a value');
}

function withProposal(command: Command): Command {
  return withRefresh(withFull(withPackaging(withInputs(command))))
    .option('--existing', "keep the stack's template, environment and parameters, except those given")
    .option('--simulate', 'make up the cloud resources, in place of making them')
    .option('--timeout <minutes>', 'fail if it takes longer', wholeNumber(1))
    .option('--tag <tag>', 'a tag for the stack (repeatable)', collect)
    .option('--rollback', 'if it fails, go back to how the stack was')
    .option('--no-rollback', 'turn that off again')
    .option('--protect', 'refuse to delete the stack until "protect --off"');
}

export function addDeploy(program: Command, withSession: WithSession): void {
  withProposal(takingApp(program, 'plan', 'NAME [TEMPLATE]'))
    .description('show what "up" would do, and change nothing')
    .option('--save', 'store the plan, and print an ID for "apply"')
    .option('--detailed-exitcode', 'exit 0 for no changes, 2 for changes, 1 for an error or a refusal')
    .addOption(
      new Option('--format <format>', "markdown is for a pull request's comment").choices([
        'text',
        'markdown',
      ]),
    )
    .action(withSession(planAs));
  withYes(withWait(withProposal(takingApp(program, 'up', 'NAME [TEMPLATE]'))))
    .description('show the plan, create or update the stack, and print its outputs')
    .action(withSession(upAny));
  withFull(withWait(program.command('apply <plan-id>')))
    .description('show a saved plan, run exactly that without asking, and print the outputs')
    .action(withSession(apply));
  withYes(withWait(takingApp(program, 'down', 'NAME')))
    .description('delete a stack and its resources')
    .action(withSession(down));
}
