// Diagnostics for people: the place, the source line with a caret, the way down to it, and a hint.
import { positionText, type Diagnostic, type Position } from '../../shared/values/diagnostics.ts';
import { counted } from './format.ts';
import { escaped } from './terminal.ts';

export function diagnosticLines(diagnostics: readonly Diagnostic[]): string[] {
  return diagnostics.flatMap((diagnostic) => {
    const { severity, code, message, at, sourceLine, parents = [], hint } = diagnostic;
    return [
      `${at ? `${positionText(at)}: ` : ''}${severity}: ${message} [${code}]`,
      ...(at && sourceLine !== undefined ? excerpt(at, sourceLine) : []),
      ...parents
        .toReversed()
        .map((step) => `  in resource "${step.resource}"${step.at ? ` at ${positionText(step.at)}` : ''}`),
      ...(hint === undefined ? [] : [`  hint: ${hint}`]),
      '',
    ];
  });
}

function excerpt({ line, column }: Position, source: string): string[] {
  const shown = (text: string): string => escaped(text.replaceAll('\t', ' '));
  const indent = ' '.repeat(shown(source.slice(0, column - 1)).length);
  return [`  ${line} | ${shown(source)}`, `  ${' '.repeat(String(line).length)} | ${indent}^`];
}

export function errorCount(diagnostics: readonly Diagnostic[]): number {
  return diagnostics.filter(({ severity }) => severity === 'error').length;
}

/** "2 errors, 1 warning". */
export function tally(diagnostics: readonly Diagnostic[]): string {
  const errors = errorCount(diagnostics);
  return `${counted(errors, 'error')}, ${counted(diagnostics.length - errors, 'warning')}`;
}

/** Gives every file another name. */
export function renameFiles(
  diagnostics: readonly Diagnostic[],
  rename: (file: string) => string,
): Diagnostic[] {
  const moved = <T extends { at?: Position }>(item: T): T =>
    item.at ? { ...item, at: { ...item.at, file: rename(item.at.file) } } : item;
  return diagnostics.map((diagnostic) => ({ ...moved(diagnostic), parents: diagnostic.parents?.map(moved) }));
}
