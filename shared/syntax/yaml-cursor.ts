import { mistake, type Position } from '../values/diagnostics.ts';
import { pastedCharacterHint } from './pasted.ts';
import { locator } from './syntax.ts';

/** YAML 1.1 also ends a line at NEL and at Unicode's line and paragraph separators. */
export function isBreak(character: string): boolean {
  return character === '\n' || character === '\x85' || character === '\u2028' || character === '\u2029';
}

export function isBlank(character: string): boolean {
  return character === ' ' || character === '\t';
}

/** Whether a character, or the empty text that stands for the end of the file, ends a word. */
export function isSeparator(character: string): boolean {
  return character === '' || isBlank(character) || isBreak(character);
}

const REST_OF_LINE = /[^\n\x85\u2028\u2029]*/y;

const NOTHING_MORE = /[ \t]*(?:[#\n\x85\u2028\u2029]|$)/y;
/** A list or a map that starts on this line, whose column would hang on the width of a tab. */
const BLOCK_COLLECTION = /[ \t]*(?:[-?](?:\s|$)|(?![[{])[^\n]*?:(?:\s|$))/y;

/** A place in YAML text that only moves forward. */
export class Cursor {
  offset = 0;
  lineStart = 0;
  /** Only indentation and `-`, `?` or `:` come before on this line, so a block list or map may start. */
  atIndent = true;
  /** The offsets of the brackets that are open, outermost first. */
  readonly brackets: number[] = [];
  /** The latest quoted text that ran over several lines, which is what a forgotten quote looks like. */
  longQuote: { readonly start: number; readonly lastLineStart: number } | undefined;
  readonly locate: (offset: number) => Position;

  constructor(
    file: string,
    readonly text: string,
  ) {
    this.locate = locator(file, text);
  }

  get column(): number {
    return this.offset - this.lineStart;
  }

  get inFlow(): boolean {
    return this.brackets.length > 0;
  }

  peek(ahead = 0): string {
    return this.text.charAt(this.offset + ahead);
  }

  /** Whether `mark` comes next as a word of its own. */
  sees(mark: string): boolean {
    return this.text.startsWith(mark, this.offset) && isSeparator(this.peek(mark.length));
  }

  atDocumentEdge(): boolean {
    return this.offset >= this.text.length || (this.column === 0 && (this.sees('---') || this.sees('...')));
  }

  /** Consumes what a sticky pattern matches here. */
  take(pattern: RegExp): string {
    const start = this.offset;
    pattern.lastIndex = start;
    if (pattern.test(this.text)) this.offset = pattern.lastIndex;
    return this.text.slice(start, this.offset);
  }

  #isAt(pattern: RegExp): boolean {
    pattern.lastIndex = this.offset;
    return pattern.test(this.text);
  }

  /** Whether the rest of the line is blank or a comment, so that a tab here indents nothing. */
  atEmptyRest(): boolean {
    return this.#isAt(NOTHING_MORE);
  }

  takeRestOfLine(): string {
    return this.take(REST_OF_LINE);
  }

  /** Consumes the line break that comes next, if any, and gives it as it appears in a value. */
  takeBreak(): string {
    const character = this.peek();
    if (!isBreak(character)) return '';
    this.lineStart = ++this.offset;
    this.atIndent = true;
    return character === '\x85' ? '\n' : character;
  }

  skipBlanks(): void {
    while (isBlank(this.peek())) this.offset++;
  }

  /** Moves to the next thing that is not white space or a comment. */
  skipSpace(): void {
    for (;;) {
      const character = this.peek();
      if (character === '\t' && this.atIndent && !this.inFlow) this.#skipTab();
      else if (isBlank(character) || (character === '\uFEFF' && this.column === 0)) this.offset++;
      else if (character === '#') this.takeRestOfLine();
      else if (!this.takeBreak()) return;
    }
  }

  #skipTab(): void {
    const followsMark = this.text.slice(this.lineStart, this.offset).trim() !== '';
    if (!this.atEmptyRest() && (!followsMark || this.#isAt(BLOCK_COLLECTION))) throw this.tabError();
    this.skipBlanks();
  }

  tabError(): Error {
    return this.error('a tab is used for indentation', 'Indent with spaces');
  }

  /** A likelier cause on the same line takes the place of `hint`. */
  error(problem: string, hint?: string, offset = this.offset): Error {
    const at = this.locate(offset);
    const end = this.text.indexOf('\n', offset);
    const line = this.text.slice(offset - at.column + 1, end < 0 ? undefined : end);
    const opened = this.longQuote?.lastLineStart === this.lineStart && this.locate(this.longQuote.start);
    const cause = opened
      ? `The quote opened on line ${opened.line}, column ${opened.column} runs to this line: is it closed?`
      : pastedCharacterHint(line);
    return mistake('yaml-syntax', `Bad YAML: ${problem}`, at, cause ?? hint);
  }
}
