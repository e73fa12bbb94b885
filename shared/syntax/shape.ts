import { didYouMean, type Diagnostics, type Position } from '../values/diagnostics.ts';
import { isNullNode, nodeText, type MapEntry, type SyntaxNode } from './syntax.ts';
import { quote } from '../values/text.ts';
import { kindOf } from '../values/values.ts';

const FALSE_CALLS = ['function-too-new', 'not-a-function'];
const WEIGHTY_KEYS = ['condition', 'export'];

export function kindOfNode(node: SyntaxNode): string {
  return node.kind === 'scalar' ? kindOf(node.value) : `a ${node.kind}`;
}

/** A map whose keys have been checked. */
export class Fields {
  constructor(
    readonly entries: ReadonlyMap<string, MapEntry>,
    private readonly what: string,
    private readonly at: Position,
    private readonly diagnostics: Diagnostics,
  ) {}

  /** A key that is null counts as absent. */
  optional(key: string): SyntaxNode | undefined {
    const node = this.entries.get(key)?.node;
    return node && !isNullNode(node) ? node : undefined;
  }

  /** Reports a key that is absent. One that is null is given as it is. */
  required(key: string): SyntaxNode | undefined {
    const node = this.entries.get(key)?.node;
    if (!node) this.diagnostics.error('missing-key', `${this.what} needs the key "${key}"`, this.at);
    return node;
  }
}

export interface FieldOptions {
  /** Where a missing key is reported; by default, at the map. */
  readonly at?: Position;
  /** An unknown key is only a warning, unless it looks like one whose loss would change the stack. */
  readonly lenient?: boolean;
  /** A better hint than "Did you mean" for an unknown key, if there is one. */
  hint?(key: string): string | undefined;
}

/**
 * Reads nodes that should have a certain shape. Each method reports a mistake and gives `undefined` or an
 * empty collection, so that reading carries on; an absent node is no mistake. `what` starts the message, as
 * in `Parameter "size"`.
 */
export class ShapeReader {
  constructor(readonly diagnostics: Diagnostics) {}

  /** A map with any keys. Null counts as empty. */
  entries(node: SyntaxNode | undefined, what: string): ReadonlyMap<string, MapEntry> {
    if (node?.kind === 'map') return node.entries;
    if (node && !isNullNode(node)) this.wrongKind(node, what, 'a map');
    return new Map();
  }

  /** A map with none but the `allowed` keys. Other keys are reported and left out. */
  fields(
    node: SyntaxNode | undefined,
    what: string,
    allowed: readonly string[],
    options: FieldOptions = {},
  ): Fields | undefined {
    if (node?.kind !== 'map') return node && this.wrongKind(node, what, 'a map');
    const entries = new Map<string, MapEntry>();
    for (const [key, entry] of node.entries) {
      if (allowed.includes(key)) {
        entries.set(key, entry);
        continue;
      }
      const hint = options.hint?.(key) ?? didYouMean(key, allowed) ?? `The keys are ${allowed.join(', ')}`;
      const refusal = `${what} cannot have the key ${quote(key)}`;
      if (!options.lenient) this.diagnostics.error('unknown-key', refusal, entry.at, hint);
      else if (WEIGHTY_KEYS.includes(key) || didYouMean(key, WEIGHTY_KEYS))
        this.diagnostics.misread('unknown-key', refusal, entry.at, hint);
      else
        this.diagnostics.warn(
          'ignored-key',
          `${what} has the key ${quote(key)}, which has no effect`,
          entry.at,
          hint,
        );
    }
    return new Fields(entries, what, options.at ?? node.at, this.diagnostics);
  }

  /** Null counts as empty. */
  list(node: SyntaxNode | undefined, what: string): readonly SyntaxNode[] {
    if (node?.kind === 'list') return node.items;
    if (node && !isNullNode(node)) this.wrongKind(node, what, 'a list');
    return [];
  }

  text(node: SyntaxNode | undefined, what: string): string | undefined {
    return node && (nodeText(node) ?? this.wrongKind(node, what, 'text'));
  }

  /** A name or a list of names, each with its place. */
  names(node: SyntaxNode | undefined, what: string): { name: string; at: Position }[] {
    if (!node || isNullNode(node)) return [];
    return (node.kind === 'list' ? node.items : [node]).flatMap((item) => {
      const name = nodeText(item) ?? this.wrongKind(item, what, 'a name or a list of names');
      return name === undefined ? [] : { name, at: item.at };
    });
  }

  /** One of a few words. */
  choice<T extends string>(node: SyntaxNode | undefined, what: string, words: readonly T[]): T | undefined {
    const text = this.text(node, what);
    const word = words.find((candidate) => candidate === text);
    if (text !== undefined && word === undefined) {
      const hint = didYouMean(text, words) ?? `Use one of ${words.join(', ')}`;
      this.diagnostics.error('bad-value', `${what} cannot be ${quote(text)}`, node?.at, hint);
    }
    return word;
  }

  /** Reads an output. What only looks like a call is shown there as it stands, and deploys nothing, so it only warns. */
  inOutput<T>(read: () => T): T {
    const { list } = this.diagnostics;
    const before = list.length;
    const result = read();
    for (const [index, found] of list.slice(before).entries())
      if (FALSE_CALLS.includes(found.code)) list[before + index] = { ...found, severity: 'warning' };
    return result;
  }

  wrongKind(node: SyntaxNode, what: string, wanted: string): undefined {
    this.diagnostics.error('wrong-kind', `${what} must be ${wanted}, not ${kindOfNode(node)}`, node.at);
    return undefined;
  }
}
