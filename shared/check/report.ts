import type { Setting } from '../environment/environment.ts';
import { normalizeText } from '../syntax/document.ts';
import { positionText, type Diagnostic } from '../values/diagnostics.ts';
import { hiddenTexts, longOnes, scrub } from '../values/secrets.ts';
import { MASK } from '../values/values.ts';

const LONGEST_SOURCE_LINE = 400;

const HIDES = /\b(?:hid+e?n|no_?echo)["']?\s*:(?!\s*["']?false)/i;

/** The lines of hidden parameters' declarations. It goes by indentation, since the file may not parse. */
function hiddenLines(lines: readonly string[]): Set<number> {
  const found = new Set<number>();
  for (const [index, line] of lines.entries()) {
    if (found.has(index) || !HIDES.test(line)) continue;
    found.add(index);
    if (line.includes('{')) continue;
    const depth = line.search(/\S/);
    const isWithin = (text: string): boolean => /^\s*(?:#|$)/.test(text) || text.search(/\S/) >= depth;
    for (const step of [-1, 1])
      for (let at = index + step; lines[at] !== undefined && isWithin(lines[at] ?? ''); at += step)
        found.add(at);
  }
  return found;
}

/** An unquoted secret may have been read as an alias, a tag or, after a comma, a key. `rest` is the line from there on. */
function withoutValue(diagnostic: Diagnostic, rest: string): Diagnostic {
  const { code, message } = diagnostic;
  if (code === 'yaml-syntax' || code === 'yaml-tag')
    return { ...diagnostic, message: message.replace(/(?<=^The tag )\S+|(?<=[*&!])[^\s"]+/g, MASK) };
  if (code !== 'unknown-key' && code !== 'unknown-parameter') return diagnostic;
  const [word = ''] = /^[^,}\]]*/.exec(rest) ?? [];
  return /:(?:\s|$)|["']/.test(word) ? diagnostic : { ...diagnostic, message: scrub(message, [word.trim()]) };
}

/** Drops repeats, sorts by place and adds source lines. Files keep the order in which they first appear. */
export function tidyDiagnostics(
  diagnostics: readonly Diagnostic[],
  textOf: (file: string) => string | undefined,
  environments: readonly string[],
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
  const hidden = new Map([...lines].map(([file, all]) => [file, hiddenLines(all)]));
  const rank = new Map([...lines.keys()].map((file, index) => [file, index]));
  const order = ({ at: a }: Diagnostic, { at: b }: Diagnostic): number =>
    (rank.get(a?.file) ?? 0) - (rank.get(b?.file) ?? 0) ||
    (a?.line ?? 0) - (b?.line ?? 0) ||
    (a?.column ?? 0) - (b?.column ?? 0);
  return [...distinct.values()].sort(order).map((diagnostic) => {
    const { at, code } = diagnostic;
    const line = at && lines.get(at.file)?.[at.line - 1];
    // Any value in an environment may be a secret: its name may be misspelt, or its file unreadable.
    if (line && (environments.includes(at.file) || hidden.get(at.file)?.has(at.line - 1)))
      return withoutValue(diagnostic, line.slice(at.column - 1));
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
  const all = hiddenTexts(parameters);
  const secrets = longOnes(all);
  // These quote a name that a function may have computed, and no secret is too short for that.
  const inNames = (code: string): string[] =>
    /^unknown-(?:resource|attribute)$/.test(code) ? all.map((text) => `"${text}"`) : [];
  const names = [...parameters].flatMap(([name, { secret }]) => (secret ? name : []));
  return diagnostics.map(({ sourceLine: line, ...diagnostic }) => {
    const tells =
      line &&
      (scrub(line, secrets) !== line ||
        (diagnostic.at?.file !== template && names.some((name) => line.includes(name))));
    return {
      ...diagnostic,
      message: scrub(scrub(diagnostic.message, secrets), inNames(diagnostic.code)),
      ...(line && !tells && { sourceLine: line }),
    };
  });
}
