// Building text: joining, and replacing placeholders.
import {
  checkResultSize,
  compareText,
  isList,
  isMap,
  LIMITS,
  mistake,
  pythonJson,
  pythonText,
  textLength,
  type FunctionCall,
  type PartialValue,
  type Value,
} from '../../../plugin.ts';
import { known, wrongKind } from './arguments.ts';

/** Refuses a call that would search this many characters for placeholders, counting each pass. */
export function checkSearchSize(characters: number): void {
  if (characters > LIMITS.searchedText) {
    throw mistake(
      'limit',
      `The search for placeholders is past the limit of ${LIMITS.searchedText} characters`,
    );
  }
}

/** Python's spelling of a value, with a warning for a boolean. */
export function spelled(call: FunctionCall, value: Value, what: string): string {
  if (typeof value === 'boolean') {
    const message = `${call.name}: ${what} is a boolean, so it is written True or False, with a capital`;
    call.warn('python-boolean', message, 'If a script expects true or false, pass that as text');
  }
  return pythonText(value);
}

/** What takes a placeholder's place: nothing for null, and JSON for a collection where `takesJson`. */
export function replacementText(
  call: FunctionCall,
  key: string,
  value: PartialValue,
  takesJson: boolean,
): string {
  const what = `the value of ${call.quote(key)}`;
  if (!isList(value) && !isMap(value)) return value === null ? '' : spelled(call, known(value), what);
  if (!takesJson) throw wrongKind(call, value, what, 'text or a number');
  return pythonJson(known(value));
}

/** Refuses a result past the limit before building it. */
export function joinText(pieces: readonly string[], delimiter: string): string {
  const length = pieces.reduce((sum, piece) => sum + piece.length + delimiter.length, -delimiter.length);
  checkResultSize({ text: length });
  return pieces.join(delimiter);
}

/**
 * The longest key claims all its matches first, ties go alphabetically, and inserted text is never searched.
 * `unused` lists the keys that claimed nothing.
 */
export function replacePlaceholders(
  call: FunctionCall,
  template: string,
  replacements: ReadonlyMap<string, string>,
): { text: string; unused: string[] } {
  if (replacements.has('')) throw call.error('a placeholder cannot be empty');
  checkSearchSize(template.length * replacements.size);
  const ordered = [...replacements].sort(([a], [b]) => textLength(b) - textLength(a) || compareText(a, b));
  const claimed = new Uint8Array(template.length);
  const matches: { start: number; end: number; text: string }[] = [];
  const unused: string[] = [];
  for (const [key, text] of ordered) {
    const before = matches.length;
    for (let start = template.indexOf(key); start >= 0;) {
      const end = start + key.length;
      let next = end;
      while (next > start && !claimed[next - 1]) next--;
      if (next === start) {
        claimed.fill(1, start, end);
        checkResultSize({ items: matches.push({ start, end, text }) });
        next = end;
      }
      start = template.indexOf(key, next);
    }
    if (matches.length === before) unused.push(key);
  }
  let done = 0;
  const pieces: string[] = [];
  for (const { start, end, text } of matches.sort((a, b) => a.start - b.start)) {
    pieces.push(template.slice(done, start), text);
    done = end;
  }
  return { text: joinText([...pieces, template.slice(done)], ''), unused };
}
