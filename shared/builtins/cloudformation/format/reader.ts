import {
  pythonText,
  ShapeReader,
  spelledValue,
  textsWritten,
  type CompileContext,
  type Expression,
  type Fields,
  type Position,
  type SyntaxNode,
} from '../../../plugin.ts';
import { CallChecker, refuseUnknownCalls, type Setting } from './calls.ts';

/** The keys that a map has in both formats, and those that it has only in the AWS one. */
export interface Keys {
  readonly both: readonly string[];
  readonly aws: readonly string[];
}

/** Reads the parts of one template in either CloudFormation format. */
export class CfnReader extends ShapeReader {
  /** To be filled in before any expression is read. */
  readonly resourceNames = new Set<string>();
  readonly #calls: CallChecker;

  constructor(
    private readonly context: CompileContext,
    private readonly version: string,
    readonly isAws: boolean,
  ) {
    super(context.diagnostics);
    this.#calls = new CallChecker(context.diagnostics, (name) => this.resourceNames.has(name));
  }

  /** With `lenient`, the Heat format passes over a harmless unknown key, as Heat does. */
  formatFields(
    node: SyntaxNode,
    what: string,
    { both, aws }: Keys,
    at?: Position,
    lenient = false,
  ): Fields | undefined {
    const hint = (key: string): string | undefined =>
      aws.includes(key) ? 'That needs AWSTemplateFormatVersion' : undefined;
    return this.fields(node, what, this.isAws ? [...both, ...aws] : both, {
      at,
      hint,
      lenient: lenient && !this.isAws,
    });
  }

  expression(node: SyntaxNode, setting: Setting = 'value'): Expression {
    const expression = this.context.expression(
      node,
      this.version,
      setting === 'value' ? 'value' : 'condition',
    );
    if (this.isAws) return this.#calls.check(expression, setting);
    refuseUnknownCalls(expression, this.diagnostics);
    return expression;
  }

  /** To CloudFormation every scalar of an output or of metadata is text. */
  keepingSpelling<T extends Expression | undefined>(expression: T): T {
    return expression && this.isAws ? { ...expression, keepsSpelling: true } : expression;
  }

  optionalExpression(fields: Fields | undefined, key: string, setting?: Setting): Expression | undefined {
    const node = fields?.optional(key);
    return node && this.expression(node, setting);
  }

  /** A description or a label. Heat takes any value for one. */
  prose(fields: Fields | undefined, key: string): string | undefined {
    const node = fields?.optional(key);
    return node && pythonText(textsWritten(spelledValue(node)));
  }
}
