// The text of a scalar in each of YAML's styles. `indent` is the column of the block list or map around it.
import { isBlank, isBreak, isSeparator, type Cursor } from './yaml-cursor.ts';

export const QUOTE_IT = 'Put the text in quotes';

/** What a line break and the empty lines after it become where lines are folded. */
function folded(firstBreak: string, emptyLines: string): string {
  return firstBreak === '\n' ? emptyLines || ' ' : firstBreak + emptyLines;
}

/** Consumes empty lines and the next line's indentation, in which no tab may come before `tabsFrom`. */
function takeEmptyLines(cursor: Cursor, tabsFrom = 0): string {
  let breaks = '';
  for (let next = cursor.peek(); isBlank(next) || isBreak(next); next = cursor.peek()) {
    if (next === '\t' && cursor.column < tabsFrom && !cursor.atEmptyRest()) throw cursor.tabError();
    if (next === '\t') cursor.skipBlanks();
    else if (next === ' ') cursor.offset++;
    else breaks += cursor.takeBreak();
  }
  return breaks;
}

/** Consumes the white space between two words, and gives what it stands for. */
function takeGap(cursor: Cursor, tabsFrom = 0): string {
  const start = cursor.offset;
  cursor.skipBlanks();
  const firstBreak = cursor.takeBreak();
  if (!firstBreak) return cursor.text.slice(start, cursor.offset);
  return folded(firstBreak, takeEmptyLines(cursor, tabsFrom));
}

const BLOCK_WORD = /[^ \t\n\x85\u2028\u2029:]*/y;
const FLOW_WORD = /[^ \t\n\x85\u2028\u2029:,[\]{}]*/y;

function takePlainWord(cursor: Cursor): string {
  const start = cursor.offset;
  for (;;) {
    cursor.take(cursor.inFlow ? FLOW_WORD : BLOCK_WORD);
    if (cursor.peek() !== ':' || cursor.sees(':')) return cursor.text.slice(start, cursor.offset);
    if (cursor.inFlow && ',?[]{}'.includes(cursor.peek(1))) {
      throw cursor.error(`unquoted text in brackets cannot hold ":${cursor.peek(1)}"`, QUOTE_IT);
    }
    cursor.offset++;
  }
}

export function takePlain(cursor: Cursor, indent: number): string {
  let text = '';
  let gap = '';
  for (let word = takePlainWord(cursor); word !== ''; word = takePlainWord(cursor)) {
    text += gap + word;
    cursor.atIndent = false;
    gap = takeGap(cursor, indent + 1);
    const isOutdented = !cursor.inFlow && cursor.column <= indent;
    if (gap === '' || isOutdented || cursor.peek() === '#' || cursor.atDocumentEdge()) break;
  }
  return text;
}

const ESCAPES = new Map(
  Object.entries({
    '0': '\0',
    a: '\x07',
    b: '\b',
    t: '\t',
    '\t': '\t',
    n: '\n',
    v: '\v',
    f: '\f',
    r: '\r',
    e: '\x1b',
    ' ': ' ',
    '"': '"',
    '/': '/',
    '\\': '\\',
    N: '\x85',
    _: '\xa0',
    L: '\u2028',
    P: '\u2029',
  }),
);
const NUMERIC_ESCAPE = /x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}/y;

function takeEscape(cursor: Cursor): string {
  const start = cursor.offset++;
  if (cursor.takeBreak() || cursor.peek() === '') return takeEmptyLines(cursor);
  const simple = ESCAPES.get(cursor.peek());
  if (simple !== undefined) {
    cursor.offset++;
    return simple;
  }
  const escape = cursor.take(NUMERIC_ESCAPE);
  if (!escape) {
    const hint = 'Double the backslash, or use single quotes';
    throw cursor.error(`"\\${cursor.peek()}" does not start a valid escape`, hint, start);
  }
  const code = Number.parseInt(escape.slice(1), 16);
  if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) {
    const hint = 'A character past U+FFFF is one escape, such as \\U0001F680';
    throw cursor.error(`"\\${escape}" is not a Unicode character`, hint, start);
  }
  return String.fromCodePoint(code);
}

const SINGLE_QUOTED_WORD = /[^ \t\n\x85\u2028\u2029']*/y;
const DOUBLE_QUOTED_WORD = /[^ \t\n\x85\u2028\u2029"\\]*/y;

export function takeQuoted(cursor: Cursor): string {
  const { offset: start, lineStart } = cursor;
  const quote = cursor.peek();
  let text = '';
  cursor.offset++;
  for (;;) {
    if (cursor.atDocumentEdge())
      throw cursor.error(`the ${quote} opened here is never closed`, undefined, start);
    text += cursor.take(quote === '"' ? DOUBLE_QUOTED_WORD : SINGLE_QUOTED_WORD);
    const next = cursor.peek();
    if (isSeparator(next)) text += takeGap(cursor);
    else if (next === '\\') text += takeEscape(cursor);
    else if (next === "'" && cursor.peek(1) === "'") {
      text += "'";
      cursor.offset += 2;
    } else break;
  }
  cursor.offset++;
  cursor.atIndent = false;
  if (cursor.lineStart !== lineStart) cursor.longQuote = { start, lastLineStart: cursor.lineStart };
  return text;
}

const BLOCK_HEADER = /[|>](?:[-+][1-9]?|[1-9][-+]?)?/y;
const BLANK_REST = /[ \t]+(?=\n|$)/y;

/** Consumes empty lines and up to `margin` spaces of each line. `widest` is the deepest column reached. */
function takeMargin(cursor: Cursor, margin: number): { breaks: string; widest: number } {
  let breaks = '';
  let widest = 0;
  for (;;) {
    while (cursor.column < margin && cursor.peek() === ' ') cursor.offset++;
    if (cursor.column < margin && cursor.peek() === '\t' && cursor.take(BLANK_REST)) {
      breaks += cursor.takeBreak();
      continue;
    }
    widest = Math.max(widest, cursor.column);
    if (!isBreak(cursor.peek())) return { breaks, widest };
    breaks += cursor.takeBreak();
  }
}

/** A literal (`|`) or folded (`>`) block. */
export function takeBlockText(cursor: Cursor, indent: number): string {
  const header = cursor.take(BLOCK_HEADER);
  cursor.skipBlanks();
  if (cursor.peek() === '#') cursor.takeRestOfLine();
  if (!cursor.takeBreak() && cursor.peek() !== '') {
    throw cursor.error(
      `the text of a "${header}" block must start on the next line`,
      `${QUOTE_IT}, or move it`,
    );
  }
  const stated = /\d/.exec(header)?.[0];
  let margin = stated ? Math.max(indent, 0) + Number(stated) : Infinity;
  const leading = takeMargin(cursor, margin);
  if (!stated) margin = Math.max(leading.widest, indent + 1, 1);

  let text = '';
  let lineBreak = '';
  let emptyLines = leading.breaks;
  let wasFoldable = false;
  while (cursor.column === margin && cursor.peek() !== '') {
    const isFoldable = header.startsWith('>') && !isBlank(cursor.peek());
    text += wasFoldable && isFoldable ? folded(lineBreak, emptyLines) : lineBreak + emptyLines;
    text += cursor.takeRestOfLine();
    wasFoldable = isFoldable;
    lineBreak = cursor.takeBreak();
    emptyLines = takeMargin(cursor, margin).breaks;
  }
  if (header.includes('-')) return text;
  return text + lineBreak + (header.includes('+') ? emptyLines : '');
}
