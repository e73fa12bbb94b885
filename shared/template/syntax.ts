import type { Diagnostics, Position } from './diagnostics.ts';
import { isList, isMap, type Scalar, type Value } from './values.ts';

/** A YAML or JSON document with the place of every part. Aliases and merge keys are already applied. */
export type SyntaxNode = ScalarNode | ListNode | MapNode;

interface BaseNode {
  readonly at: Position;
  /** A local YAML tag such as `!Ref`, left for the template's format to accept or refuse. */
  readonly tag?: string;
}

export interface ScalarNode extends BaseNode {
  readonly kind: 'scalar';
  readonly value: Scalar;
  /** How an unquoted scalar was spelled, when it was read as something other than text. */
  readonly written?: string;
}

export interface ListNode extends BaseNode {
  readonly kind: 'list';
  readonly items: readonly SyntaxNode[];
}

export interface MapNode extends BaseNode {
  readonly kind: 'map';
  readonly entries: ReadonlyMap<string, MapEntry>;
}

export interface MapEntry {
  /** Where the key is. */
  readonly at: Position;
  readonly node: SyntaxNode;
}

/** The data in a node, with nothing evaluated. */
export function nodeValue(node: SyntaxNode): Value {
  if (node.kind === 'scalar') return node.value;
  if (node.kind === 'list') return node.items.map(nodeValue);
  return new Map([...node.entries].map(([key, entry]) => [key, nodeValue(entry.node)]));
}

/** A node for data that has no text of its own: every part is placed at `at`. */
export function valueNode(value: Value, at: Position): SyntaxNode {
  if (isList(value)) return { kind: 'list', at, items: value.map((item) => valueNode(item, at)) };
  if (!isMap(value)) return { kind: 'scalar', at, value };
  const entries = new Map([...value].map(([key, item]) => [key, { at, node: valueNode(item, at) }]));
  return { kind: 'map', at, entries };
}

/** The text that a node is, if it is text. */
export function nodeText(node: SyntaxNode | undefined): string | undefined {
  return node?.kind === 'scalar' && typeof node.value === 'string' ? node.value : undefined;
}

export function isNullNode(node: SyntaxNode): boolean {
  return node.kind === 'scalar' && node.value === null;
}

/** Turns offsets in a file's text into positions. */
export function locator(file: string, text: string): (offset: number) => Position {
  const starts = [0];
  for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', end + 1)) starts.push(end + 1);
  return (offset) => {
    let low = 0;
    for (let high = starts.length - 1; low < high;) {
      const middle = (low + high + 1) >> 1;
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { file, line: low + 1, column: offset - (starts[low] ?? 0) + 1 };
  };
}

/** The last of two equal keys wins, as in Heat, but not silently. */
export function setEntry(
  entries: Map<string, MapEntry>,
  key: string,
  entry: MapEntry,
  diagnostics?: Diagnostics,
): void {
  const earlier = entries.get(key);
  if (earlier) {
    diagnostics?.warn('duplicate-key', `"${key}" replaces the same key on line ${earlier.at.line}`, entry.at);
  }
  entries.set(key, entry);
}
