import {
  didYouMean,
  partsOf,
  pythonText,
  ShapeReader,
  spelledValue,
  textsWritten,
  type CompileContext,
  type Expression,
  type FieldOptions,
  type Fields,
  type Place,
  type Position,
  type SyntaxNode,
} from '../../../plugin.ts';
import { HOT } from './versions.ts';

/** The keys of a map, each with the first version that has it. */
export type VersionedKeys = Readonly<Record<string, string>>;

/** Reads the parts of one HOT template. */
export class HotReader extends ShapeReader {
  constructor(
    private readonly context: CompileContext,
    readonly version: string,
  ) {
    super(context.diagnostics);
  }

  versionedFields(node: SyntaxNode, what: string, keys: VersionedKeys, at?: Position): Fields | undefined {
    return this.fields(node, what, ...this.#keyRules(keys, { at }));
  }

  /** For a map in which Heat passes over any other key: one is then only a warning. */
  lenientFields(node: SyntaxNode, what: string, keys: VersionedKeys, at?: Position): Fields | undefined {
    return this.fields(node, what, ...this.#keyRules(keys, { at, lenient: true }));
  }

  expression(node: SyntaxNode | undefined, place?: Place): Expression | undefined {
    const expression = node && this.context.expression(node, this.version, place);
    if (expression) this.#checkRepeats(expression);
    return expression;
  }

  /** Heat's `repeat` ignores a key that it does not know, and so would give every permutation. */
  #checkRepeats(expression: Expression): void {
    const argument = expression.kind === 'call' && expression.name === 'repeat' && expression.argument;
    for (const [key, { at }] of argument && argument.kind === 'map' ? argument.entries : []) {
      const misspelt = didYouMean(key, ['permutations']);
      const message = `repeat has no key "${key}" in version ${this.version}`;
      if (misspelt) this.diagnostics.misread('unknown-key', message, at, misspelt);
      else if (key === 'permutations' && this.version < HOT.pike)
        this.diagnostics.misread('function-too-new', message, at, `That needs version ${HOT.pike}`);
    }
    for (const part of partsOf(expression)) this.#checkRepeats(part);
  }

  /** A description or a label. Heat takes any value for one. */
  prose(node: SyntaxNode | undefined): string | undefined {
    return node && pythonText(textsWritten(spelledValue(node)));
  }

  #keyRules(keys: VersionedKeys, options: FieldOptions): [string[], FieldOptions] {
    const allowed = Object.entries(keys).flatMap(([key, since]) => (since <= this.version ? key : []));
    const hint = (key: string): string | undefined =>
      Object.hasOwn(keys, key) ? `That needs version ${keys[key]}` : undefined;
    return [allowed, { ...options, hint }];
  }
}
