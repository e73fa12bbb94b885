import type { Diagnostics, Position } from '../values/diagnostics.ts';
import {
  partOf,
  remember,
  spellingFrom,
  spellingOf,
  type Spelled,
  type Spelling,
} from '../values/spelling.ts';
import { isList, isMap, type Scalar, type Value } from '../values/values.ts';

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
  /** What it is as text, where its value may not say. */
  readonly spelling?: string;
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
  const map = new Map<string, Value>();
  node.entries.forEach((entry, key) => map.set(key, nodeValue(entry.node)));
  return map;
}

function nodeSpelling(node: SyntaxNode): Spelling | undefined {
  if (node.kind === 'scalar') return node.spelling;
  if (node.kind === 'list') return spellingFrom(node.items, nodeSpelling);
  return spellingFrom(node.entries, (entry) => nodeSpelling(entry.node));
}

export function spelledValue(node: SyntaxNode): Spelled<Value> {
  return { value: nodeValue(node), spelling: nodeSpelling(node) };
}

/** `nodeValue` for data that a request will carry, so that its spelling can be found again. */
export function nodeData(node: SyntaxNode): Value {
  return remember(spelledValue(node));
}

/** A node for data that has no text of its own: every part is placed at `at`. */
export function valueNode(value: Value, at: Position, spelling = spellingOf(value)): SyntaxNode {
  const inner = (item: Value, key: string | number): SyntaxNode => valueNode(item, at, partOf(spelling, key));
  if (isList(value)) return { kind: 'list', at, items: value.map(inner) };
  if (!isMap(value)) return { kind: 'scalar', at, value, ...(typeof spelling === 'string' && { spelling }) };
  const entries = new Map([...value].map(([key, item]) => [key, { at, node: inner(item, key) }]));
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

/** Whether `later` says all that `earlier` does. */
function covers(later: SyntaxNode | undefined, earlier: SyntaxNode): boolean {
  if (!later || later.tag !== earlier.tag) return false;
  if (earlier.kind === 'scalar') {
    if (later.kind !== 'scalar') return earlier.written === '';
    return (
      earlier.written === '' || (Object.is(later.value, earlier.value) && later.spelling === earlier.spelling)
    );
  }
  if (earlier.kind === 'map')
    return (
      later.kind === 'map' &&
      [...earlier.entries].every(([key, { node }]) => covers(later.entries.get(key)?.node, node))
    );
  return (
    later.kind === 'list' &&
    later.items.length === earlier.items.length &&
    earlier.items.every((item, index) => covers(later.items[index], item))
  );
}

/** The last of two equal keys wins, which is a mistake if something is lost by it. */
export function setEntry(
  entries: Map<string, MapEntry>,
  key: string,
  entry: MapEntry,
  diagnostics?: Diagnostics,
): void {
  const earlier = entries.get(key);
  if (earlier && diagnostics && !covers(entry.node, earlier.node)) {
    const message = `The key "${key}" is repeated, which would drop what line ${earlier.at.line} gives it`;
    diagnostics.misread('duplicate-key', message, entry.at, 'Join the two, or remove one');
  }
  entries.set(key, entry);
}

/** Reports every local YAML tag, so that none is silently ignored. */
export function refuseTags(node: SyntaxNode, diagnostics: Diagnostics): void {
  if (node.tag) diagnostics.error('yaml-tag', `The tag ${node.tag} has no meaning here`, node.at);
  if (node.kind === 'list') for (const item of node.items) refuseTags(item, diagnostics);
  if (node.kind === 'map') for (const entry of node.entries.values()) refuseTags(entry.node, diagnostics);
}
