import type { Position } from '../values/diagnostics.ts';
import type { Expression } from '../template/expression.ts';
import type { PartialValue, Value } from '../values/values.ts';
import type { StackDefinition } from './stack-definition.ts';

/** A result that removes the list item or map entry that the call stands for. Alone, it is null. */
export const OMIT: unique symbol = Symbol.for('calor.omit');
export type Omitted = typeof OMIT;

/** The versions of one format: from `since`, and before `until`. */
export interface Availability {
  readonly format: string;
  readonly since?: string;
  /** From this version on, a call is refused as removed. Before `since` it is plain data. */
  readonly until?: string;
}

/** Something that a call reads: a resource's reference ID, or one of its attributes. */
export interface Dependency {
  readonly resource: string;
  readonly attribute?: string;
  readonly path?: readonly Value[];
}

/** One call of a function, as its plugin sees it. */
export interface FunctionCall {
  readonly name: string;
  /** Unevaluated. */
  readonly argument: Expression;
  readonly at: Position;
  readonly stack: StackDefinition;
  /** Whether the call has read a secret so far. Messages must then leave values out. */
  readonly secret: boolean;
  /** The value of the argument, or of a part of it. If it is not known yet, neither is the call's result. */
  evaluate(expression?: Expression): Value;
  /** The same with `UNKNOWN` for the parts that are not known yet. */
  partial(expression?: Expression): PartialValue;
  /** The truth of a boolean, a condition's name or a condition function. */
  condition(expression: Expression): boolean;
  /** A value for a message, masked if it may derive from a secret. */
  quote(value: PartialValue): string;
  /** An error at this call, to throw. */
  error(message: string, hint?: string): Error;
  /** Validation reports this; a running stack ignores it. */
  warn(code: string, message: string, hint?: string): void;
}

interface BaseFunction {
  readonly names: readonly string[];
  readonly description?: string;
  /** Where it can be called outside conditions. The default is every format and version. */
  readonly formats?: readonly Availability[];
  /** Where it can be called in conditions. The default is `formats`, or nowhere if it has `dependencies`. */
  readonly conditionFormats?: readonly Availability[];
  /** It calls `stack.lookUp`. A template that has no such function is not searched for lookups. */
  readonly looksUp?: boolean;
  /** Throws for a call that can never work. It runs before anything is created. */
  validate?(call: FunctionCall): void;
}

export interface ValueFunction extends BaseFunction {
  /** Every resource that `result` may read. Calls inside the argument declare their own. */
  dependencies?(call: FunctionCall): Iterable<Dependency>;
  /** Must depend on nothing but the call: it runs many times, in different processes. */
  result(call: FunctionCall): Value | Omitted;
}

/** Stands for one part of its argument. Only that part is validated, evaluated or depended on. */
export interface MacroFunction extends BaseFunction {
  /** The item of its list argument that is a condition. */
  readonly conditionIndex?: number;
  choose(call: FunctionCall): Expression | Omitted;
}

export type FunctionPlugin = ValueFunction | MacroFunction;
