// JSON.parse loses digits, `1.0`, key order and positions, all of which templates depend on.
import { Diagnostics, mistake, type Position } from '../values/diagnostics.ts';
import { LIMITS } from '../values/limits.ts';
import { locator, nodeData, nodeValue, setEntry, type MapEntry, type SyntaxNode } from './syntax.ts';
import { keyText } from '../values/text.ts';
import type { Value } from '../values/values.ts';

const SPACE = /[ \t\r\n]*/y;
const PLAIN = /[^"\\]*/y;
const COMMENT = /\/\/[^\n]*|\/\*[^]*?\*\//y;
const WORD = /true|false|null|NaN|-?Infinity|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;

/** Reads JSON text as a value. Throws a `TemplateError` with the line and column of a mistake. */
export function parseJson(text: string, file = 'JSON'): Value {
  return nodeValue(readJson(file, text));
}

/** `parseJson` for text that a person wrote: a key cannot replace another, and spellings are remembered. */
export function parseWrittenJson(text: string, file = 'JSON', bounds: Bounds = LIMITS): Value {
  const diagnostics = new Diagnostics();
  const root = readJson(file, text, diagnostics, { bounds });
  diagnostics.throwIfErrors();
  return nodeData(root);
}

export function looksLikeJson(text: string): boolean {
  return /^\s*(?:[{[]|\/[/*])/.test(text);
}

type Bounds = Readonly<Record<'documentNodes' | 'nesting', number>>;

/** A reply or an export wraps many documents, each of which may be as large and as deep as is allowed. */
const ENVELOPE: Bounds = { documentNodes: Infinity, nesting: 10 * LIMITS.nesting };

/** For a request that carries documents, which are then checked by themselves. */
export const REQUEST_BOUNDS: Bounds = { ...ENVELOPE, documentNodes: LIMITS.requestNodes };

/** `parseJson` for text that Calor wrote. */
export function parseEnvelope(text: string, file = 'JSON'): Value {
  return nodeValue(readJson(file, text, undefined, { bounds: ENVELOPE }));
}

/** With `diagnostics` the text is a person's. With `isLax` it may have comments and trailing commas, as editors allow. */
export function readJson(
  file: string,
  text: string,
  diagnostics?: Diagnostics,
  { bounds = LIMITS, isLax = false }: { bounds?: Bounds; isLax?: boolean } = {},
): SyntaxNode {
  const locate = locator(file, text);
  let offset = 0;
  let nodes = 0;
  const isWritten = diagnostics?.isLegacy === false;

  const syntaxError = (message: string): Error => mistake('json-syntax', message, locate(offset));
  const pastLimit = (message: string): Error => mistake('limit', message, locate(offset));

  function peek(): string | undefined {
    const next = text[offset];
    if (next !== undefined && next > ' ' && next !== '/') return next;
    for (;;) {
      SPACE.lastIndex = offset;
      SPACE.test(text);
      offset = SPACE.lastIndex;
      COMMENT.lastIndex = offset;
      if (!isLax || text[offset] !== '/' || !COMMENT.test(text)) return text[offset];
      offset = COMMENT.lastIndex;
    }
  }

  function expect(character: string, wanted = `"${character}"`): void {
    if (peek() !== character) throw syntaxError(`Expected ${wanted}`);
    offset++;
  }

  function string(): string {
    if (peek() !== '"') throw syntaxError('Expected text in double quotes');
    let end = offset + 1;
    while (end < text.length && text[end] !== '"') {
      PLAIN.lastIndex = end;
      end = text[end] !== '\\' && PLAIN.test(text) ? PLAIN.lastIndex : end + 2;
    }
    try {
      const value = JSON.parse(text.slice(offset, end + 1)) as string;
      offset = end + 1;
      return value;
    } catch {
      throw syntaxError('This text is not closed, or holds a bad escape or a raw control character');
    }
  }

  function word(at: Position): SyntaxNode {
    WORD.lastIndex = offset;
    const found = WORD.exec(text)?.[0];
    if (found === undefined) throw syntaxError('Expected a value');
    if (found.length > LIMITS.integerDigits) {
      throw pastLimit(`A number is past the limit of ${LIMITS.integerDigits} digits`);
    }
    offset += found.length;
    if (found === 'null') return { kind: 'scalar', at, value: null };
    if (found === 'true' || found === 'false') return { kind: 'scalar', at, value: found === 'true' };
    const value = /^-?\d+$/.test(found) ? BigInt(found) : Number(found);
    // A client that turns YAML into JSON writes 3.10 as 3.1, so the usual spelling proves nothing.
    return { kind: 'scalar', at, value, ...(isWritten && found !== keyText(value) && { spelling: found }) };
  }

  function members(close: string, member: () => void): void {
    offset++;
    if (peek() !== close) {
      member();
      while (peek() === ',') {
        offset++;
        if (!isLax || peek() !== close) member();
      }
    }
    expect(close, `"," or "${close}"`);
  }

  function node(depth: number): SyntaxNode {
    if (++nodes > bounds.documentNodes) {
      throw pastLimit(`The document is past the limit of ${bounds.documentNodes} nodes`);
    }
    const first = peek();
    const at = locate(offset);
    if (depth >= bounds.nesting && (first === '[' || first === '{')) {
      throw pastLimit(`The document is past the limit of ${bounds.nesting} levels of nesting`);
    }
    if (first === '[') {
      const items: SyntaxNode[] = [];
      members(']', () => items.push(node(depth + 1)));
      return { kind: 'list', at, items };
    }
    if (first !== '{') return first === '"' ? { kind: 'scalar', at, value: string() } : word(at);
    const entries = new Map<string, MapEntry>();
    members('}', () => {
      peek();
      const keyAt = locate(offset);
      const key = string();
      expect(':');
      setEntry(entries, key, { at: keyAt, node: node(depth + 1) }, diagnostics);
    });
    return { kind: 'map', at, entries };
  }

  const root = node(0);
  if (peek() !== undefined) throw syntaxError('Expected the end of the text');
  return root;
}
