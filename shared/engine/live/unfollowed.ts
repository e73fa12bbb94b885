// What is valid in a template, but would not do here what it says.
import { textOf, type Submission } from '../../check/submission.ts';
import { Plugins } from '../../definition/plugins.ts';
import { normalizeText } from '../../syntax/document.ts';
import type { Diagnostic } from '../../values/diagnostics.ts';

export interface Deployment extends Submission {
  /** The templates and files that the stack's resources were made from, if it has any. */
  readonly running: () => Promise<readonly string[]>;
}

/**
 * The warnings that refuse a real deployment. A line that the stack already runs with is let through, since
 * mending a boot script would restart or replace its servers.
 */
export async function refusedWarnings(
  { extensions }: Plugins,
  diagnostics: readonly Diagnostic[],
  submission: Submission,
  running: Deployment['running'],
): Promise<Diagnostic[]> {
  const found = diagnostics.filter(({ code }) =>
    extensions.some(({ refusedWarnings: codes }) => codes?.includes(code)),
  );
  const texts = found.length > 0 ? await running() : [];
  const isRunning = ({ at }: Diagnostic): boolean => {
    // A nested stack that is given as text has no file, and so has no lines to compare.
    const text = at && textOf(submission, at.file);
    if (!at || text === undefined) return texts.length > 0;
    const line = normalizeText(text).split('\n')[at.line - 1]?.trim() ?? '';
    return texts.some((earlier) => earlier.includes(line));
  };
  return found.filter((one) => !isRunning(one)).map((one) => ({ ...one, severity: 'error' }));
}
