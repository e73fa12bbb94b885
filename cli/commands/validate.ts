import { Option, type Command } from 'commander';
import { isTemplateError, type Diagnostic } from '../../shared/values/diagnostics.ts';
import { diagnosticLines, errorCount, tally } from '../common/diagnostics.ts';
import { withInputs, type InputOptions } from '../common/options.ts';
import { sarifOf } from '../common/sarif.ts';
import type { Session, WithSession } from '../common/session.ts';
import { print, printJson } from '../common/terminal.ts';

const FORMATS = ['text', 'json', 'sarif'] as const;

interface Options extends InputOptions {
  readonly format?: (typeof FORMATS)[number];
}

async function validate(session: Session, template: string, options: Options): Promise<void> {
  const { format = session.options.json ? 'json' : 'text' } = options;
  const { Bundle } = await import('../common/bundle.ts');
  const bundle = new Bundle(session, template, options);
  const diagnostics = await bundle.validate().catch((error: unknown): readonly Diagnostic[] => {
    if (isTemplateError(error)) return error.diagnostics;
    throw error;
  });
  const valid = errorCount(diagnostics) === 0;
  const verdict = `${template} is ${valid ? 'valid' : 'not valid'}`;
  if (format === 'sarif') printJson(sarifOf(diagnostics, template));
  else if (format === 'json') printJson({ valid, diagnostics });
  else
    print([
      ...diagnosticLines(diagnostics),
      diagnostics.length > 0 ? `${verdict}: ${tally(diagnostics)}` : verdict,
    ]);
  if (!valid) process.exitCode = 1;
}

export function addValidate(program: Command, withSession: WithSession): void {
  withInputs(program.command('validate <template>'))
    .description('check a template and all that it uses, offline')
    .addOption(new Option('--format <format>', 'how to write the findings').choices(FORMATS))
    .addOption(new Option('--sarif', 'the same as --format sarif').implies({ format: 'sarif' }))
    .action(withSession(validate));
}
