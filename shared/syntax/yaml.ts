// YAML 1.1 as Heat reads it. YAML 1.2 libraries refuse layouts that templates rely on, such as a closing
// bracket at the left margin, and read others differently, such as a last block with no line break.
import { mistake, type Diagnostics, type Position } from '../values/diagnostics.ts';
import { looksLikeJson } from './json.ts';
import type { ListNode, MapNode, SyntaxNode } from './syntax.ts';
import { Cursor, isSeparator } from './yaml-cursor.ts';
import { joinLabels, LabelReader } from './yaml-labels.ts';
import { NodeBuilder, type Content, type Labels, type Pair, type RawScalar } from './yaml-nodes.ts';
import { QUOTE_IT, takeBlockText, takePlain, takeQuoted } from './yaml-text.ts';

const UNPRINTABLE = /[^\t\n\x20-\x7e\x85\xa0-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;

/** `text` has only `\n` between lines. */
export function readYaml(file: string, text: string, diagnostics: Diagnostics): SyntaxNode {
  const cursor = new Cursor(file, text);
  const unprintable = UNPRINTABLE.exec(text);
  if (unprintable) {
    const code = unprintable[0].charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
    const message = `Bad YAML: the file holds the control character U+${code}`;
    const hint = 'Remove it, or write it as an escape in double quotes';
    throw mistake('yaml-syntax', message, cursor.locate(unprintable.index), hint);
  }
  return new Parser(cursor, new NodeBuilder(diagnostics, looksLikeJson(text))).document();
}

interface Key {
  readonly at: Position;
  readonly key: SyntaxNode;
}

function nothing(at: Position): RawScalar {
  return { kind: 'raw', at, text: '', isPlain: true };
}

/** Throughout, `indent` is the column of the innermost block list or map, and -1 outside any. */
class Parser {
  readonly #reader: LabelReader;

  constructor(
    private readonly cursor: Cursor,
    private readonly builder: NodeBuilder,
  ) {
    this.#reader = new LabelReader(cursor, builder);
  }

  document(): SyntaxNode {
    const { cursor } = this;
    this.#reader.directives();
    // Empty documents before and after the real one say nothing.
    this.#skipMarkers();
    const root = this.#block(-1, this.#here());
    cursor.skipSpace();
    if (!cursor.atDocumentEdge()) throw this.#misplaced();
    const end = cursor.offset;
    this.#skipMarkers();
    if (cursor.peek() === '') return root;
    throw cursor.error('a second document starts here', 'A file holds one template or environment', end);
  }

  #skipMarkers(): void {
    while (this.#takeMarker('---') || this.#takeMarker('...'));
  }

  #here(): Position {
    return this.cursor.locate(this.cursor.offset);
  }

  #takeMarker(marker: string): boolean {
    const { cursor } = this;
    if (cursor.column !== 0 || !cursor.sees(marker)) return false;
    cursor.offset += marker.length;
    cursor.atIndent = false;
    cursor.skipSpace();
    return true;
  }

  /** A node outside brackets. An empty one is placed at `ownerAt`. */
  #block(indent: number, ownerAt: Position, isInMap = false): SyntaxNode {
    const { cursor, builder } = this;
    let above: Labels | undefined;
    for (;;) {
      cursor.skipSpace();
      const { column, atIndent, lineStart } = cursor;
      // A map's list, and the header of a block of text, need not be indented past their parent.
      const mayAlign = (isInMap && cursor.sees('-')) || cursor.peek() === '|' || cursor.peek() === '>';
      if (cursor.atDocumentEdge() || column < indent || (column === indent && !mayAlign)) {
        return builder.node(nothing(ownerAt), above);
      }
      const at = this.#here();
      if (atIndent && cursor.sees('-'))
        return builder.node(this.#blockList(at, column, column === indent), above);
      if (atIndent && cursor.sees('?')) return builder.node(this.#blockMap(at, column), above);
      const labels = this.#reader.labels();
      if (labels && (cursor.lineStart !== lineStart || cursor.peek() === '')) {
        above = joinLabels(above, labels);
        continue;
      }
      const content = this.#content(indent, labels);
      if (!atIndent || !this.#endsKey(lineStart)) return builder.node(content, joinLabels(above, labels));
      return builder.node(this.#blockMap(at, column, { at, key: builder.node(content, labels) }), above);
    }
  }

  /** Whether the colon of a key that began on the line at `lineStart` comes next. */
  #endsKey(lineStart: number): boolean {
    const { cursor } = this;
    cursor.skipSpace();
    return cursor.lineStart === lineStart && (cursor.inFlow ? cursor.peek() === ':' : cursor.sees(':'));
  }

  /** Whether the block list or map at `indent` goes on. */
  #continues(indent: number): boolean {
    const { cursor } = this;
    cursor.skipSpace();
    if (cursor.atDocumentEdge()) return false;
    if (!cursor.atIndent || cursor.column > indent) throw this.#misplaced();
    return cursor.column === indent;
  }

  #misplaced(): Error {
    const { cursor } = this;
    if (cursor.atIndent) return cursor.error('the indentation of this line fits no list or map above it');
    if (!cursor.sees(':'))
      return cursor.error('more text follows a complete value', `${QUOTE_IT} as a whole`);
    const hint = `${QUOTE_IT}. If this is a key, check its indentation and the line above`;
    return cursor.error('an unquoted value cannot hold ": "', hint);
  }

  #blockList(at: Position, indent: number, isAligned: boolean): ListNode {
    const { cursor } = this;
    return this.builder.nested(at, () => {
      const items: SyntaxNode[] = [];
      do {
        if (!cursor.sees('-')) {
          if (isAligned) break;
          throw cursor.error('this line is indented like an item of a list, but does not start with "- "');
        }
        const dashAt = cursor.locate(cursor.offset++);
        items.push(this.#block(indent, dashAt));
      } while (this.#continues(indent));
      return { kind: 'list', at, items };
    });
  }

  #blockMap(at: Position, indent: number, first?: Key): MapNode {
    return this.builder.nested(at, () => {
      const pairs = [this.#blockPair(indent, first)];
      while (this.#continues(indent)) pairs.push(this.#blockPair(indent));
      return this.builder.map(at, pairs);
    });
  }

  #blockPair(indent: number, first?: Key): Pair {
    const { cursor } = this;
    if (!first && cursor.sees('?')) return this.#explicitPair(indent);
    const { at, key } = first ?? this.#blockKey(indent);
    cursor.offset++;
    cursor.atIndent = false;
    return { at, key, value: this.#block(indent, at, true) };
  }

  #blockKey(indent: number): Key {
    const { cursor } = this;
    const { offset, lineStart } = cursor;
    if (cursor.sees('-')) throw cursor.error('this item of a list is indented like a key of a map');
    const at = this.#here();
    const labels = this.#reader.labels();
    const content = this.#content(indent, labels);
    if (this.#endsKey(lineStart)) return { at, key: this.builder.node(content, labels) };
    const hint = 'A key needs a colon and a space after it, and a value needs more indentation';
    throw cursor.error('this line is indented like a key, but has no ": "', hint, offset);
  }

  #explicitPair(indent: number): Pair {
    const { cursor } = this;
    const at = cursor.locate(cursor.offset++);
    const key = this.#block(indent, at, true);
    if (!this.#continues(indent) || !cursor.sees(':'))
      return { at, key, value: this.builder.node(nothing(at)) };
    cursor.offset++;
    return { at, key, value: this.#block(indent, at, true) };
  }

  /** Anything but a block list or map. After `labels` there may be nothing. */
  #content(indent: number, labels: Labels | undefined): Content {
    const { cursor } = this;
    const { inFlow } = cursor;
    const at = this.#here();
    const next = cursor.peek();
    if (labels && (inFlow ? ',:]}'.includes(next) : cursor.sees(':'))) return nothing(at);
    if (inFlow && cursor.atDocumentEdge()) throw this.#unclosed();
    if (next === '"' || next === "'") return { kind: 'raw', at, text: takeQuoted(cursor), isPlain: false };
    if (next === '[' || next === '{') return this.#flow(at, indent);
    cursor.atIndent = false;
    if (next === '*') return this.#reader.alias();
    if (!inFlow && (next === '|' || next === '>')) {
      return { kind: 'raw', at, text: takeBlockText(cursor, indent), isPlain: false };
    }
    if (cursor.sees('-')) {
      if (inFlow) throw this.#unclosed();
      throw cursor.error('a list cannot start on the line of its key', `Start a new line. Or: ${QUOTE_IT}`);
    }
    const isMark = (next === '?' || next === ':') && (inFlow || isSeparator(cursor.peek(1)));
    if (isMark || ',]}|>%@`&!'.includes(next)) {
      throw cursor.error(next ? `unquoted text cannot start with "${next}"` : 'a value is missing', QUOTE_IT);
    }
    return { kind: 'raw', at, text: takePlain(cursor, indent), isPlain: true };
  }

  #flow(at: Position, indent: number): ListNode | MapNode {
    const { cursor, builder } = this;
    const close = cursor.peek() === '[' ? ']' : '}';
    const items: SyntaxNode[] = [];
    const pairs: Pair[] = [];
    cursor.brackets.push(cursor.offset++);
    builder.nested(at, () => {
      for (cursor.skipSpace(); cursor.peek() !== close; cursor.skipSpace()) {
        const { at: keyAt, key, isPair } = this.#flowKey(indent);
        const pair = (): Pair => ({ at: keyAt, key, value: this.#flowValue(indent, keyAt, isPair) });
        if (close === '}') pairs.push(pair());
        else items.push(isPair ? builder.nested(keyAt, () => builder.map(keyAt, [pair()])) : key);
        cursor.skipSpace();
        if (cursor.peek() === ',') cursor.offset++;
        else if (cursor.peek() !== close) throw this.#unclosed();
      }
    });
    cursor.brackets.pop();
    cursor.offset++;
    cursor.atIndent = false;
    return close === '}' ? builder.map(at, pairs) : { kind: 'list', at, items };
  }

  /** The first node of an entry in brackets, which is a key if `isPair`. */
  #flowKey(indent: number): Key & { readonly isPair: boolean } {
    const { cursor } = this;
    const { lineStart } = cursor;
    const at = this.#here();
    if (cursor.peek() === '?') {
      cursor.offset++;
      return { at, key: this.#flowNode(indent, at, ',:}'), isPair: true };
    }
    if (']}'.includes(cursor.peek())) throw this.#unclosed();
    return { at, key: this.#flowNode(indent, at, ''), isPair: this.#endsKey(lineStart) };
  }

  #flowValue(indent: number, keyAt: Position, isPair: boolean): SyntaxNode {
    const { cursor } = this;
    cursor.skipSpace();
    if (!isPair || cursor.peek() !== ':') return this.builder.node(nothing(keyAt));
    cursor.offset++;
    return this.#flowNode(indent, keyAt, ',]}');
  }

  /** The node is empty if one of `enders` comes first. */
  #flowNode(indent: number, ownerAt: Position, enders: string): SyntaxNode {
    this.cursor.skipSpace();
    if (enders.includes(this.cursor.peek())) return this.builder.node(nothing(ownerAt));
    const labels = this.#reader.labels();
    return this.builder.node(this.#content(indent, labels), labels);
  }

  #unclosed(): Error {
    const { cursor } = this;
    const start = cursor.brackets.at(-1) ?? 0;
    const open = cursor.text.charAt(start);
    if (cursor.atDocumentEdge())
      return cursor.error(`the "${open}" opened here is never closed`, undefined, start);
    const { line, column } = cursor.locate(start);
    const close = open === '[' ? ']' : '}';
    return cursor.error(
      `the "${open}" opened on line ${line}, column ${column} is not closed: expected "," or "${close}"`,
      'In brackets, text that holds brackets, commas or ": " needs quotes',
    );
  }
}
