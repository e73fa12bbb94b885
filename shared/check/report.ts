import type { Setting } from '../environment/environment.ts';
import { normalizeText } from '../syntax/document.ts';
import { positionText, type Diagnostic } from '../values/diagnostics.ts';
import { hiddenTexts, longOnes, scrub } from '../values/secrets.ts';

const LONGEST_SOURCE_LINE = 400;

/** Drops repeats, sorts by place and adds source lines. Files keep the order in which they first appear. */
export function tidyDiagnostics(
  diagnostics: readonly Diagnostic[],
  textOf: (file: string) => string | undefined,
): Diagnostic[] {
  const distinct = new Map<string, Diagnostic>();
  const lines = new Map<string | undefined, readonly string[]>();
  for (const diagnostic of diagnostics) {
    const { at, message, severity } = diagnostic;
    // A function's name may lead the same message when the mistake is met again during evaluation.
    const key = `${at && positionText(at)} ${message.replace(/^\S+: /, '')}`;
    const earlier = distinct.get(key);
    if (!earlier || (earlier.severity === 'warning' && severity === 'error')) distinct.set(key, diagnostic);
    if (!lines.has(at?.file)) lines.set(at?.file, normalizeText((at && textOf(at.file)) ?? '').split('\n'));
  }
  const rank = new Map([...lines.keys()].map((file, index) => [file, index]));
  const order = ({ at: a }: Diagnostic, { at: b }: Diagnostic): number =>
    (rank.get(a?.file) ?? 0) - (rank.get(b?.file) ?? 0) ||
    (a?.line ?? 0) - (b?.line ?? 0) ||
    (a?.column ?? 0) - (b?.column ?? 0);
  return [...distinct.values()].sort(order).map((diagnostic) => {
    const { at, code } = diagnostic;
    const line = at && lines.get(at.file)?.[at.line - 1];
    // The line that sets a hidden value would show it.
    return line && line.length <= LONGEST_SOURCE_LINE && code !== 'hidden-value'
      ? { ...diagnostic, sourceLine: line }
      : diagnostic;
  });
}

/** Masks the values of hidden parameters, and leaves out the lines that may set one. */
export function withoutSecrets(
  diagnostics: readonly Diagnostic[],
  parameters: ReadonlyMap<string, Setting>,
  template: string,
): Diagnostic[] {
  const secrets = longOnes(hiddenTexts(parameters));
  const names = [...parameters].flatMap(([name, { secret }]) => (secret ? name : []));
  return diagnostics.map(({ sourceLine: line, ...diagnostic }) => {
    const tells =
      line &&
      (scrub(line, secrets) !== line ||
        (diagnostic.at?.file !== template && names.some((name) => line.includes(name))));
    return {
      ...diagnostic,
      message: scrub(diagnostic.message, secrets),
      ...(line && !tells && { sourceLine: line }),
    };
  });
}
