// The `calor` command. Results go to stdout and all else to stderr; it exits 0 only if the thing asked for happened.
import { constants } from 'node:os';
import { Command, Option } from 'commander';
import { isolatePluginsWith } from '../infra/config/settings.ts';
import { cloudNames } from '../infra/local/clouds.ts';
import { keepBytecode, restoreFlags, watchHeap } from '../infra/local/v8-tuning.ts';
import { containPluginFaults } from '../lambdas/runtime/plugin-faults.ts';
import { isTemplateError, messageOf } from '../shared/values/diagnostics.ts';
import { addActions } from './commands/actions.ts';
import { addCompletion } from './commands/completion.ts';
import { addDeploy } from './commands/deploy.ts';
import { addDoctor } from './commands/doctor.ts';
import { addGraph } from './commands/graph.ts';
import { addHistory } from './commands/history.ts';
import { addImport } from './commands/import.ts';
import { addInspect } from './commands/inspect.ts';
import { addMove } from './commands/move.ts';
import { addOpenStack } from './commands/openstack.ts';
import { addPermissions } from './commands/permissions.ts';
import { addProxy } from './commands/proxy.ts';
import { addServe } from './commands/serve.ts';
import { addSetup } from './commands/setup.ts';
import { addSnapshots } from './commands/snapshots.ts';
import { addTest } from './commands/test.ts';
import { addTrace } from './commands/trace.ts';
import { addTransfer } from './commands/transfer.ts';
import { addTypes } from './commands/types.ts';
import { addValidate } from './commands/validate.ts';
import { applyAwsOptions, regionName } from './common/aws-options.ts';
import { diagnosticLines, tally } from './common/diagnostics.ts';
import { checkFolders } from './common/folders.ts';
import { httpUrl } from './common/options.ts';
import {
  DEFAULT_HOME,
  DEFAULT_PROJECT,
  Session,
  type GlobalOptions,
  type WithSession,
} from './common/session.ts';
import { withStackHint } from './common/stack-hint.ts';
import { escaped, flush, note, printJson } from './common/terminal.ts';
import { addExamples } from './examples.ts';
import { divertPluginOutput } from './plugin-output.ts';
import { Failure } from './progress/failure.ts';
import { doing, takeTurns } from './turns.ts';

import manifest from '../package.json' with { type: 'json' };

const interruption = new AbortController();

/** The first signal lets the steps in flight end. The second does not wait, and loses nothing either. */
function interrupt(signal: NodeJS.Signals): void {
  const status = 128 + constants.signals[signal];
  if (interruption.signal.aborted) process.exit(status);
  interruption.abort(status);
}

function reportFailure({ signal, options, howToGoOn, hasReported }: Session, error: unknown): void {
  process.exitCode = signal.aborted ? Number(signal.reason) : 1;
  const diagnostics = isTemplateError(error) ? error.diagnostics : undefined;
  const message = signal.aborted ? 'Interrupted' : messageOf(error);
  if (signal.aborted) note(howToGoOn?.() ?? 'Interrupted.');
  else if (error instanceof Failure) note(error.lines);
  else if (diagnostics) note([...diagnosticLines(diagnostics), `Nothing was changed: ${tally(diagnostics)}`]);
  else note(`error: ${message}`.split('\n'));
  const failure = error instanceof Failure ? error.failure : undefined;
  if (options.json && !hasReported) printJson({ error: { message, diagnostics, failure } });
}

const program = new Command('calor')
  .description(manifest.description)
  .version(manifest.version)
  .option('--json', 'write the result as JSON')
  .addOption(
    new Option('--home <folder>', 'where stacks are kept, or s3://BUCKET/PREFIX; also CALOR_HOME').default(
      process.env.CALOR_HOME || DEFAULT_HOME,
      DEFAULT_HOME,
    ),
  )
  .option('--project <name>', 'whose stacks', DEFAULT_PROJECT)
  .option('--endpoint <url>', 'use this API, in place of a home', httpUrl)
  .option('--config <file>', 'plugins and settings; also CALOR_CONFIG (default: calor.config.json)')
  .option(
    '--cloud <name>',
    "make resources in aws, openstack or a plugin's cloud, with your credentials; may be repeated",
    (names: string, earlier?: string) => cloudNames(earlier, names).join(),
  )
  .option('--os-cloud <name>', 'which cloud of clouds.yaml; also OS_CLOUD. It implies --cloud openstack')
  .option('--region <name>', "the AWS region, in place of the configuration's or the profile's", regionName)
  .option('--profile <name>', 'the AWS profile, in place of AWS_PROFILE or keys in the environment')
  .configureHelp({ showGlobalOptions: true })
  .configureOutput({ outputError: (text, write) => write(text.split('\n').map(escaped).join('\n')) });

const withSession: WithSession =
  (action) =>
  async (...rest) => {
    const options = program.opts<GlobalOptions>();
    const cloud = options.osCloud ? cloudNames(options.cloud, 'openstack').join() : options.cloud;
    const command = rest.at(-1) as Command;
    const session = new Session({ ...options, cloud, doing: doing(command) }, interruption.signal);
    const told = new Set<string>();
    const fail = (error: unknown): void => {
      // A full disk fails the command, and then its last writes too.
      if (![...told].some((message) => message.includes(messageOf(error)))) reportFailure(session, error);
      told.add(messageOf(error));
    };
    const act = async (): Promise<void> => {
      checkFolders(command);
      takeTurns(session, command);
      await applyAwsOptions(options, process.env);
      await action(session, ...rest);
    };
    await act().catch(async (error: unknown) => fail(await withStackHint(session.api, error)));
    if (!session.leavesAtOnce) await session.home?.finishActiveWork().catch(fail);
    await session.home?.close().catch(fail);
  };

for (const add of [
  addValidate,
  addTest,
  addDeploy,
  addHistory,
  addInspect,
  addGraph,
  addPermissions,
  addTrace,
  addActions,
  addSnapshots,
  addTransfer,
  addMove,
  addImport,
  addTypes,
  addOpenStack,
  addSetup,
  addServe,
  addProxy,
  addDoctor,
  addCompletion,
])
  add(program, withSession);
addExamples(program);

isolatePluginsWith(() => {
  divertPluginOutput();
  return containPluginFaults((message) => note(`warning: ${message}`.split('\n')));
});

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, interrupt);
// A reader that has seen enough, as `head` does, is no reason to drop an operation.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', ({ code, message }: NodeJS.ErrnoException) => {
    if (code === 'EPIPE') return;
    if (stream === process.stdout && process.exitCode !== 1)
      note(`error: The result could not be written: ${message}`);
    process.exitCode = 1;
  });
}

/** Gives the name of the command that it has run. */
export async function main(): Promise<string> {
  watchHeap();
  keepBytecode();
  let name = program.name();
  await program.hook('preAction', (_, command) => void (name = command.name())).parseAsync();
  await flush();
  restoreFlags();
  return name;
}
