// Takes over the resources of a Heat stack. It only reads from Heat and the cloud.
import { join } from 'node:path';
import { messageOf } from '../../../shared/values/diagnostics.ts';
import { someOf } from '../../../shared/values/text.ts';
import type { StackApi } from '../../common/api.ts';
import { outputValues } from '../../common/format.ts';
import { member } from '../../common/replies.ts';
import type { Session } from '../../common/session.ts';
import { note } from '../../common/terminal.ts';
import { EventFeed } from '../../progress/feed.ts';
import { followToEnd } from '../../progress/follow.ts';
import { reportWithOutputs } from '../../progress/operation.ts';
import type { ImportOptions } from '../options.ts';
import { archiveOf } from './archive.ts';
import { checkImportable, untaken } from './checks.ts';
import { connect } from './client.ts';
import { writeFolder } from './folder.ts';
import { ENVIRONMENT, layoutOf, SECRETS, TEMPLATE } from './layout.ts';
import { parametersOf } from './parameters.ts';
import { readFiles, readSource, type SourceStack } from './source.ts';
import { outputWarnings, warningsOf } from './warnings.ts';

/** Gives why the stack is not all that Heat has, if it is not. */
async function shortfall(
  session: Session,
  stack: StackApi,
  source: SourceStack,
): Promise<string | undefined> {
  const end = await followToEnd(session, new EventFeed(stack), { wanted: /^/ });
  if (end.stack_status !== 'ADOPT_COMPLETE') return end.stack_status_reason;
  const left = await untaken(source, stack);
  if (left.length > 0) return `Heat has ${someOf(left)}, which the template does not give in Calor`;
  return undefined;
}

async function forget(session: Session, stack: StackApi): Promise<void> {
  await stack.call('DELETE', '/abandon', { query: { whole: false }, repeatable: false });
  while ((await stack.state()).stack_status === 'DELETE_IN_PROGRESS') await session.pause(100);
}

export async function importStack(session: Session, nameOrId: string, options: ImportOptions): Promise<void> {
  if (options.takeFrom) throw new Error('--take-from is only for a CloudFormation stack');
  const { heat, setup } = await connect(session);
  const source = await readSource(heat, nameOrId);
  checkImportable(source, setup.plugins);
  const { stack_name: name, timeout_mins, disable_rollback } = source.reply;
  const files = await readFiles(heat, source);
  const parameters = parametersOf(source, files, options.parameter ?? new Map());
  const layout = layoutOf(source, files, parameters);
  const archive = await archiveOf(heat, setup, source, layout);
  const warnings = [...parameters.warnings, ...warningsOf(setup, source)];
  const latest = member(await heat.get(source.url), 'stack');
  if (['stack_status', 'updated_time'].some((key) => member(latest, key) !== member(source.reply.raw, key)))
    throw new Error(`${name} changed in Heat while it was read. Import it again`);

  const folder = options.out ?? `${name}-import`;
  const unwrite = await writeFolder(folder, layout.folder);
  const body = { adopt_stack_data: archive, timeout_mins: timeout_mins ?? undefined, disable_rollback };
  const stack = await session.api.create(name, body, '/adoptions').catch(async (error: unknown) => {
    await unwrite();
    throw error;
  });
  const fault = await shortfall(session, stack, source);
  if (fault !== undefined) {
    await unwrite();
    await forget(session, stack).catch((error: unknown) => {
      const how = session.suggest('abandon', name, '--force');
      throw new Error(`${name} was not imported: ${fault}. To undo it: ${how} (${messageOf(error)})`);
    });
    throw new Error(`${name} was not imported, and is as it was in Heat: ${fault}`);
  }

  const outputs = outputValues((await stack.show({ secretOutputs: true })).outputs);
  const environments = [ENVIRONMENT, SECRETS].filter((file) => layout.folder.has(file));
  const inputs = [join(folder, TEMPLATE), ...environments.flatMap((file) => ['-e', join(folder, file)])];
  inputs.push(...source.reply.tags.flatMap((tag) => ['--tag', tag]));
  reportWithOutputs(session, await stack.show());
  note([
    ...[...warnings, ...outputWarnings(member(latest, 'outputs'), outputs)].map((one) => `warning: ${one}`),
    '',
    `To plan with its files: ${session.suggest('plan', name, ...inputs)}`,
    `To compare the resources with the template: ${session.suggest('check', name)}`,
    `To undo the import, and keep the resources: ${session.suggest('abandon', name)}`,
    '',
    `Heat still manages these resources too. Deleting ${name} there as it is would delete them.`,
    `To have Heat retain every resource and then forget the stack: ${session.suggest('release', name)}`,
  ]);
}
