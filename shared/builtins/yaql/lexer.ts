import { quote, type Scalar } from '../../plugin.ts';
import { Failure } from './common/failure.ts';
import { checkCount, checkDigits } from './common/meter.ts';

export interface Token {
  /** A `call` is a name with its opening parenthesis: no space may come between them. */
  readonly kind: 'literal' | 'word' | 'call' | 'variable' | 'symbol' | 'end';
  readonly text: string;
  readonly offset: number;
  readonly value?: Scalar;
}

const SPACE = /[ \t\r\n]*/y;
const NUMBER = /\d+(?:\.\d+)?(?![\p{L}\p{N}_])/uy;
const NAME = /(?!\d)[\p{L}\p{N}_]+\(?/uy;
const VARIABLE = /\$[\p{L}\p{N}_]*/uy;
const SYMBOL = /=>|->|\?\.|=~|!~|[<>!]=|[-+*/.,=<>()[\]{}]/y;
const ESCAPE = /\\(?:U.{8}|u.{4}|x.{2}|[0-7]{1,3}|N\{[^}]{1,100}\}|[\\'"abfnrtv])/g;

const WORD_OPERATORS = new Set(['and', 'or', 'not', 'in', 'mod']);
const CONSTANTS = new Map(Object.entries({ true: true, false: false, null: null }));
const SHORT_ESCAPES = new Map(
  Object.entries({ a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' }),
);

function unescape(escape: string, offset: number): string {
  const letter = escape.charAt(1);
  if (/[0-7]/.test(letter)) return String.fromCodePoint(parseInt(escape.slice(1), 8));
  if (escape.length === 2) return SHORT_ESCAPES.get(letter) ?? letter;
  const code = Number(`0x${escape.slice(2)}`);
  if (code <= 0x10ffff && !/\s/.test(escape)) return String.fromCodePoint(code);
  throw new Failure(`the escape ${quote(escape)} is not supported`, offset);
}

function readText(source: string, offset: number): Token {
  const mark = source.charAt(offset);
  let end = offset + 1;
  while (end < source.length && source[end] !== mark) end += source[end] === '\\' ? 2 : 1;
  if (end >= source.length) throw new Failure('a quote is never closed', offset);
  const inside = source.slice(offset + 1, end);
  const value =
    mark === '`' ? inside.replaceAll('\\`', '`') : inside.replace(ESCAPE, (one) => unescape(one, offset));
  return { kind: 'literal', text: source.slice(offset, end + 1), offset, value };
}

function matchAt(sticky: RegExp, source: string, offset: number): string {
  sticky.lastIndex = offset;
  return sticky.exec(source)?.[0] ?? '';
}

function readToken(source: string, offset: number): Token {
  if (`'"\``.includes(source.charAt(offset))) return readText(source, offset);
  let text = matchAt(SYMBOL, source, offset);
  if (text) return { kind: 'symbol', text, offset };
  text = matchAt(VARIABLE, source, offset);
  if (text) return { kind: 'variable', text, offset };
  text = matchAt(NUMBER, source, offset);
  if (text.includes('.')) return { kind: 'literal', text, offset, value: Number(text) };
  checkDigits(text.length);
  if (text) return { kind: 'literal', text, offset, value: BigInt(text) };
  text = matchAt(NAME, source, offset);
  // YAQL takes `not(` and `and(` for calls of functions that do not exist; only one thing can be meant.
  if (text.endsWith('(') && WORD_OPERATORS.has(text.slice(0, -1))) text = text.slice(0, -1);
  if (WORD_OPERATORS.has(text)) return { kind: 'symbol', text, offset };
  if (CONSTANTS.has(text)) return { kind: 'literal', text, offset, value: CONSTANTS.get(text) };
  if (text.endsWith('(')) return { kind: 'call', text, offset };
  if (text && !text.startsWith('__')) return { kind: 'word', text, offset };
  throw new Failure(
    `unexpected ${quote(text || String.fromCodePoint(source.codePointAt(offset) ?? 0))}`,
    offset,
  );
}

export function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  let offset = matchAt(SPACE, source, 0).length;
  while (offset < source.length) {
    const token = readToken(source, offset);
    checkCount(tokens.push(token));
    offset += token.text.length;
    offset += matchAt(SPACE, source, offset).length;
  }
  return tokens;
}
