// Values given with -P that may not mean what they seem to.
import { mistake } from '../../shared/values/diagnostics.ts';

const NEXT_ASSIGNMENT = /(?<!\\);\s*([\w.:-]+)\s*=/g;
const ESCAPED = /\\(?=;\s*[\w.:-]+\s*=)/g;

export function unescaped(given: ReadonlyMap<string, string>): Map<string, string> {
  return new Map([...given].map(([name, value]) => [name, value.replace(ESCAPED, '')]));
}

/**
 * Heat's clients take `a=1;b=2` for two parameters, and a connection string looks just the same.
 * `declared` gives the template's parameters, if they can be known.
 */
export async function checkAssignments(
  given: ReadonlyMap<string, string>,
  declared: () => Promise<Iterable<string> | undefined>,
): Promise<void> {
  for (const [name, value] of given) {
    if (/^(?:“[^“”]*”|‘[^‘’]*’)$/.test(value)) {
      const hint = 'Use straight quotes. If these are meant, set the parameter in an environment file';
      throw mistake('pasted-character', `The value of -P ${name} is in curly quotes`, undefined, hint);
    }
    const others = Array.from(value.matchAll(NEXT_ASSIGNMENT), ([, other = '']) => other);
    const names = others.length > 0 ? new Set((await declared()) ?? others) : undefined;
    const other = others.find((candidate) => names?.has(candidate));
    if (other === undefined) continue;
    throw mistake(
      'ambiguous-parameter',
      `The value of -P ${name} goes on, after a semicolon, to set "${other}"`,
      undefined,
      `Give each parameter its own -P. If the semicolon is part of the value, write \\;${other}=`,
    );
  }
}
