import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Command } from 'commander';
import { TemplateError } from '../../shared/values/diagnostics.ts';
import { withInputs, type InputOptions } from '../common/options.ts';
import type { Session, WithSession } from '../common/session.ts';

async function table(session: Session, template: string, options: InputOptions): Promise<void> {
  const { environment = [], parameter } = options;
  const { Bundle } = await import('../common/bundle.ts');
  const { ENVIRONMENT } = await import('../../shared/builtins/openstack-on-aws/environment.ts');
  const { missingEntries, tableLines } =
    await import('../../shared/builtins/openstack-on-aws/starter-table.ts');
  const environments = [ENVIRONMENT, ...environment.filter((name) => name !== ENVIRONMENT)];
  const diagnostics = await new Bundle(session, template, {
    environment: environments,
    parameter,
  }).validate();
  const unread = diagnostics.filter(({ code }) => /syntax|template-version|missing-file/.test(code));
  if (unread.length > 0) throw new TemplateError(unread);
  const entries = missingEntries(diagnostics);
  session.report(new Map([['parameter_defaults', entries]]), tableLines(entries));
}

async function templates(session: Session, folder: string): Promise<void> {
  const { environmentText, TEMPLATES } =
    await import('../../shared/builtins/openstack-on-aws/environment.ts');
  const files = [{ name: 'environment.yaml', text: environmentText('') }, ...TEMPLATES];
  await mkdir(folder, { recursive: true });
  for (const { name, text } of files) await writeFile(join(folder, name), text, { flag: 'wx' });
  const paths = files.map(({ name }) => join(folder, name));
  session.report(paths, paths);
}

export function addOpenStack(program: Command, withSession: WithSession): void {
  const openStack = program.command('openstack').description('help with running OpenStack templates on AWS');
  withInputs(openStack.command('table <template>'))
    .description('write a starter table of the flavors, images and networks that a template names')
    .action(withSession(table));
  openStack
    .command('templates <folder>')
    .description(
      'write out the environment openstack-on-aws and its provider templates; it overwrites nothing',
    )
    .action(withSession(templates));
}
