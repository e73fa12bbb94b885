// Gives parsed YAML its meaning: tags, anchors, aliases and merge keys, all within the limits.
import { didYouMean, mistake, type Diagnostics, type Position } from '../values/diagnostics.ts';
import { LIMITS } from '../values/limits.ts';
import { isPasted, pastedCharacterHint } from './pasted.ts';
import {
  setEntry,
  type ListNode,
  type MapEntry,
  type MapNode,
  type ScalarNode,
  type SyntaxNode,
} from './syntax.ts';
import { keyText } from '../values/text.ts';
import type { Scalar } from '../values/values.ts';
import { plainScalar, SCALAR_TYPES, taggedScalar } from '../values/yaml-scalars.ts';

/** What the handle `!!` stands for. */
export const STANDARD_TAGS = 'tag:yaml.org,2002:';

/** What may be written before a node. */
export interface Labels {
  readonly at: Position;
  readonly anchor?: string;
  readonly tag?: string;
}

/** A scalar whose type is not settled, since a tag may yet apply to it. */
export interface RawScalar {
  readonly kind: 'raw';
  readonly at: Position;
  readonly text: string;
  readonly isPlain: boolean;
}

export interface Alias {
  readonly kind: 'alias';
  readonly at: Position;
  readonly name: string;
}

export type Content = RawScalar | Alias | ListNode | MapNode;

export interface Pair {
  readonly at: Position;
  readonly key: SyntaxNode;
  readonly value: SyntaxNode;
}

interface Size {
  nodes: number;
  text: number;
  depth: number;
}

const JSON_COMMENT = /(?:^|\s|^[-\d.]+)\/[/*]|\*\/(?:\s|$)/;

export class NodeBuilder {
  /** An anchor whose node is still being read maps to nothing. */
  readonly #anchors = new Map<string, SyntaxNode | undefined>();
  readonly #sizes = new Map<SyntaxNode, Size>();
  readonly #mergeKeys = new Set<SyntaxNode>();
  readonly #total: Size = { nodes: 0, text: 0, depth: 0 };

  constructor(
    private readonly diagnostics: Diagnostics,
    private readonly looksLikeJson: boolean,
  ) {}

  /** Reads the inside of a list or map, one level deeper. */
  nested<T>(at: Position, read: () => T): T {
    this.#total.depth++;
    this.#count({ nodes: 1, text: 0, depth: 0 }, at);
    const result = read();
    this.#total.depth--;
    return result;
  }

  openAnchor(name: string, at: Position): void {
    if (this.#anchors.has(name)) throw mistake('yaml-syntax', `The anchor "&${name}" is defined twice`, at);
    this.#anchors.set(name, undefined);
  }

  node(content: Content, labels?: Labels): SyntaxNode {
    if (content.kind === 'alias') {
      if (labels) throw mistake('yaml-syntax', 'An alias cannot have a tag or an anchor', labels.at);
      return this.#follow(content);
    }
    const tag = labels?.tag?.replace(STANDARD_TAGS, '!!');
    const at = labels && (tag || content.kind === 'raw') ? labels.at : content.at;
    const node = content.kind === 'raw' ? this.#scalar(content, tag, at) : tagged(content, tag, at);
    if (labels?.anchor) {
      this.#anchors.set(labels.anchor, node);
      this.#sizes.set(node, this.#measure(node));
    }
    return node;
  }

  map(at: Position, pairs: readonly Pair[]): MapNode {
    const own = new Map<string, MapEntry>();
    const merged = new Map<string, MapEntry>();
    const spellings = new Map<string, string>();
    for (const { at: keyAt, key, value } of pairs) {
      if (key.kind !== 'scalar') {
        const hint = 'Text that starts with "{" or "[" needs quotes';
        throw mistake('yaml-syntax', 'A key cannot be a list or a map', keyAt, hint);
      }
      if (key.tag) throw mistake('yaml-tag', `A key cannot have the tag ${key.tag}`, keyAt);
      if (this.#mergeKeys.has(key)) merge(merged, value, keyAt);
      else {
        const name = this.diagnostics.isLegacy
          ? keyOf(key.value, spellings)
          : (key.spelling ?? keyText(key.value));
        setEntry(own, name, { at: keyAt, node: value }, this.diagnostics);
      }
    }
    return { kind: 'map', at, entries: merged.size > 0 ? new Map([...merged, ...own]) : own };
  }

  #scalar({ text, isPlain }: RawScalar, tag: string | undefined, at: Position): ScalarNode {
    this.#count({ nodes: 1, text: text.length, depth: 0 }, at);
    if (isPlain) this.#checkPlain(text, at);
    if (isLocal(tag)) return { kind: 'scalar', at, value: text, tag };
    const isUntyped = tag === undefined ? isPlain : tag === '!' && !(isPlain && text === '');
    let value: Scalar | undefined = text;
    if (isUntyped) value = plainScalar(text, at);
    else if (tag !== undefined && tag !== '!' && tag !== '!!merge')
      value = taggedScalar(tag.slice(2), text, at);
    if (value === undefined) throw tagError(tag ?? '', 'This value', at);
    if (typeof value !== 'string') {
      const isKept = !this.diagnostics.isLegacy && isWorthKeeping(text, value);
      return { kind: 'scalar', at, value, written: text, spelling: isKept ? text : undefined };
    }
    const node: ScalarNode = { kind: 'scalar', at, value };
    if (tag === '!!merge' || (isUntyped && text === '<<')) this.#mergeKeys.add(node);
    return node;
  }

  #checkPlain(text: string, at: Position): void {
    if (isPasted(text)) {
      const message = 'This holds a character that looks like YAML punctuation, but would be read as text';
      const hint = `${pastedCharacterHint(text)}. If it is meant as text, put all of it in straight quotes`;
      this.diagnostics.misread('pasted-character', message, at, hint);
    } else if (this.looksLikeJson && JSON_COMMENT.test(text)) {
      const message = 'This file is not JSON, and as YAML it would have this comment read as text';
      this.diagnostics.misread('json-comment', message, at, 'Remove the comment, or start it with "#"');
    }
  }

  #follow({ name, at }: Alias): SyntaxNode {
    const node = this.#anchors.get(name);
    if (node) {
      this.#count(this.#measure(node), at);
      return node;
    }
    if (this.#anchors.has(name)) {
      throw mistake('yaml-syntax', `The alias "*${name}" is inside the node that it repeats`, at);
    }
    const hint = didYouMean(name, this.#anchors.keys()) ?? 'Text that starts with "*" needs quotes';
    throw mistake('yaml-syntax', `No anchor "&${name}" comes before this alias`, at, hint);
  }

  #measure(node: SyntaxNode): Size {
    if (node.kind === 'scalar') {
      return { nodes: 1, text: (node.written ?? keyText(node.value)).length, depth: 0 };
    }
    const known = this.#sizes.get(node);
    if (known) return known;
    const sum = { nodes: 1, text: 0, depth: 1 };
    const add = (member: SyntaxNode, key = ''): void => {
      const { nodes, text, depth } = this.#measure(member);
      sum.nodes += nodes;
      sum.text += text + key.length;
      sum.depth = Math.max(sum.depth, depth + 1);
    };
    if (node.kind === 'list') for (const item of node.items) add(item);
    else for (const [key, entry] of node.entries) add(entry.node, key);
    return sum;
  }

  #count({ nodes, text, depth }: Size, at: Position): void {
    const total = this.#total;
    total.nodes += nodes;
    total.text += text;
    let limit: string | undefined;
    if (total.nodes > LIMITS.documentNodes) limit = `${LIMITS.documentNodes} nodes`;
    if (total.text > LIMITS.fileSize) limit = `${LIMITS.fileSize} characters`;
    if (total.depth + depth > LIMITS.nesting) limit = `${LIMITS.nesting} levels of nesting`;
    if (!limit) return;
    const subject = this.#sizes.size > 0 ? 'With its aliases expanded, the document' : 'The document';
    throw mistake('limit', `${subject} is past the limit of ${limit}`, at);
  }
}

/** Each format has its own spelling of true and false. A float is text only if it is known how it was written. */
function isWorthKeeping(text: string, value: Scalar): boolean {
  if (typeof value === 'boolean') return text.toLowerCase() !== String(value);
  return typeof value === 'number' || (value !== null && text !== String(value));
}

function isLocal(tag: string | undefined): boolean {
  return tag !== undefined && tag !== '!' && !tag.startsWith('!!');
}

function tagError(tag: string, subject: string, at: Position): Error {
  const isSupported = [...SCALAR_TYPES, 'map', 'seq', 'omap', 'pairs'].includes(tag.slice(2));
  const message = isSupported ? `${subject} cannot be read as ${tag}` : `The tag ${tag} is not supported`;
  return mistake('yaml-tag', message, at);
}

function tagged(node: ListNode | MapNode, tag: string | undefined, at: Position): SyntaxNode {
  if (isLocal(tag)) return { ...node, at, tag };
  if (tag === undefined || tag === '!' || tag === (node.kind === 'map' ? '!!map' : '!!seq')) return node;
  if (node.kind === 'map' || (tag !== '!!omap' && tag !== '!!pairs'))
    throw tagError(tag, `A ${node.kind}`, at);
  const items = node.items.map((item): SyntaxNode => {
    const [first, second] = item.kind === 'map' && !item.tag ? item.entries : [];
    if (!first || second)
      throw mistake('yaml-tag', `Each item of ${tag} must be a map with one key`, item.at);
    const [key, entry] = first;
    return { kind: 'list', at: item.at, items: [{ kind: 'scalar', at: entry.at, value: key }, entry.node] };
  });
  return { kind: 'list', at, items };
}

/** Of the maps in a list, the earlier wins. */
function merge(into: Map<string, MapEntry>, value: SyntaxNode, at: Position): void {
  for (const source of value.kind === 'list' ? value.items.toReversed() : [value]) {
    if (source.kind !== 'map' || source.tag || value.tag) {
      throw mistake('yaml-syntax', '"<<" merges only a map or a list of maps', at);
    }
    for (const [key, entry] of source.entries) into.set(key, entry);
  }
}

/** To Heat `1`, `1.0` and `true` are one key, spelled as it was first. */
function keyOf(key: Scalar, spellings: Map<string, string>): string {
  if (typeof key === 'string' || key === null) return keyText(key);
  const identity = String(typeof key === 'boolean' ? Number(key) : key);
  const text = spellings.get(identity) ?? keyText(key);
  spellings.set(identity, text);
  return text;
}
