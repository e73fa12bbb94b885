import { partsOf, type CallExpression, type Expression } from '../template/expression.ts';
import {
  didYouMean,
  isTemplateError,
  messageOf,
  mistake,
  TemplateError,
  type Diagnostics,
  type Position,
} from '../values/diagnostics.ts';
import { LIMITS } from '../values/limits.ts';
import { marksFrom, marksOf, type Marks } from '../values/marks.ts';
import { longOnes, scrub, textsOf } from '../values/secrets.ts';
import { checkValueSize } from '../values/size.ts';
import { asWritten, spellingIn, standIn, type Spelled } from '../values/spelling.ts';
import { quote } from '../values/text.ts';
import { isKnown, kindOf, MASK, UNKNOWN, type PartialValue, type Unknown } from '../values/values.ts';
import {
  OMIT,
  type Dependency,
  type FunctionCall,
  type FunctionPlugin,
  type Omitted,
} from './function-plugin.ts';
import { isNotKnownYet, isNotLoaded, notKnownYet } from './interruptions.ts';
import type { Plugins } from './plugins.ts';
import { noteRead, watchSecrets, withReads, type Read } from './secrecy.ts';
import type { StackDefinition } from './stack-definition.ts';

/** A dependency, and the call that makes it. */
export interface Reference extends Dependency {
  readonly at: Position;
  /** It is in a branch whose condition is not known yet. */
  readonly tentative: boolean;
}

type Visitor = (expression: CallExpression, plugin: FunctionPlugin, tentative: boolean) => void;

/** Runs functions and conditions for one stack's definition. */
export class Evaluator {
  readonly #conditions = new Map<string, boolean | Unknown | TemplateError>();
  readonly #secretConditions = new Set<string>();
  readonly #openConditions: string[] = [];
  #spellingsRead = 0;
  /** Set while `spelled` does its work again, with spellings in place of their scalars. */
  #usesStandIns = false;

  constructor(
    private readonly stack: StackDefinition,
    private readonly plugins: Plugins,
    private readonly warnings: Diagnostics | undefined,
  ) {}

  value(expression: Expression): PartialValue {
    if (expression.keepsSpelling)
      return asWritten(this.spelled(() => this.value({ ...expression, keepsSpelling: false })));
    const value = this.#evaluate(expression);
    if (value === OMIT) return null;
    // A list or map that was written out can still hold many large results.
    if (expression.kind !== 'call') this.#placed(expression.at, 'The value', () => checkValueSize(value));
    return value;
  }

  /** Which parts of the expression's value are secret. It evaluates again, so it is asked only if some are. */
  marks(expression: Expression): Marks | undefined {
    if (expression.kind === 'literal') return marksOf(expression);
    if (expression.kind === 'map')
      return marksFrom(
        [...expression.entries].map(([key, member]) => [
          key,
          this.isOmitted(member) ? undefined : this.marks(member),
        ]),
      );
    if (expression.kind === 'list')
      return marksFrom(
        expression.items
          .filter((item) => !this.isOmitted(item))
          .map((item, index) => [index, this.marks(item)]),
      );
    const plugin = this.#plugin(expression);
    if ('choose' in plugin) {
      const { result: branch, reads } = withReads(() => this.#run(expression, (call) => plugin.choose(call)));
      return reads.length > 0 || (branch === OMIT || branch === UNKNOWN ? undefined : this.marks(branch));
    }
    const { result, reads } = withReads(() => this.#evaluate(expression));
    const [first, second] = reads;
    // A function that hands on the one value that it has read hands on its marks too.
    return first && (second || first.value !== result ? true : marksOf(first));
  }

  /**
   * The result of an evaluation, with its spelling. If it read any, it is run again on stand-ins to see where
   * they end up, so no function need know of spellings to pass them on.
   */
  spelled<T extends PartialValue>(work: () => T): Spelled<T> {
    const before = this.#spellingsRead;
    const value = work();
    if (this.#usesStandIns || this.#spellingsRead === before) return { value };
    return {
      value,
      spelling: spellingIn(
        value,
        this.#withStandIns(true, () => this.#orUnknown(work)),
      ),
    };
  }

  /** Every value that may have a spelling is read through this. */
  read<T extends PartialValue>(source: Spelled<T>): T {
    if (source.spelling !== undefined) this.#spellingsRead++;
    return this.#usesStandIns ? standIn(source) : source.value;
  }

  #withStandIns<T>(usesStandIns: boolean, work: () => T): T {
    const before = this.#usesStandIns;
    this.#usesStandIns = usesStandIns;
    try {
      return work();
    } finally {
      this.#usesStandIns = before;
    }
  }

  /** A function that computes with a number may fail on its stand-in. Its result then has no spelling. */
  #orUnknown<T>(work: () => T): T | Unknown {
    try {
      return work();
    } catch (error) {
      if (isTemplateError(error) || isNotKnownYet(error)) return UNKNOWN;
      throw error;
    }
  }

  /** Whether the expression removes itself, as a false `if` with no else does. */
  isOmitted(expression: Expression): boolean {
    return this.#evaluate(expression) === OMIT;
  }

  condition(expression: Expression): boolean | Unknown {
    const isSecret = watchSecrets();
    const value = this.value(expression);
    if (typeof value === 'boolean' || value === UNKNOWN) return value;
    if (typeof value === 'string' && !isSecret()) return this.namedCondition(value, expression.at);
    const message = `A condition must be a boolean or the name of a condition, not ${kindOf(value)}`;
    throw mistake('bad-condition', message, expression.at);
  }

  namedCondition(name: string, at?: Position): boolean | Unknown {
    let known = this.#conditions.get(name);
    if (known === undefined) {
      const { conditions } = this.stack.template;
      const expression = conditions.get(name);
      if (!expression) {
        throw mistake(
          'unknown-condition',
          `There is no condition "${name}"`,
          at,
          didYouMean(name, conditions.keys()),
        );
      }
      const isSecret = watchSecrets();
      known = this.#withStandIns(false, () => this.#settleCondition(name, expression));
      if (isSecret()) this.#secretConditions.add(name);
      this.#conditions.set(name, known);
    }
    if (isTemplateError(known)) throw known;
    return noteRead({ value: known, secret: this.#secretConditions.has(name) });
  }

  /** The resources that evaluating the expression may read. */
  references(expression: Expression, diagnostics?: Diagnostics): Reference[] {
    const found: Reference[] = [];
    this.#visit(expression, false, diagnostics, (call, plugin, tentative) => {
      if ('choose' in plugin || !plugin.dependencies) return;
      const dependencies = this.#run(call, (context) => [...(plugin.dependencies?.(context) ?? [])]);
      if (dependencies === UNKNOWN) return;
      for (const dependency of dependencies) found.push({ ...dependency, at: call.at, tentative });
    });
    return found;
  }

  /** Has every call that may be reached check itself. */
  validate(expression: Expression, diagnostics: Diagnostics): void {
    this.#visit(expression, false, diagnostics, (call, plugin) => {
      this.#run(call, (context) => plugin.validate?.(context));
    });
  }

  #settleCondition(name: string, expression: Expression): boolean | Unknown | TemplateError {
    const open = this.#openConditions;
    if (open.includes(name)) {
      const cycle = [...open.slice(open.indexOf(name)), name].join(' -> ');
      throw mistake('condition-cycle', `Conditions depend on each other: ${cycle}`, expression.at);
    }
    if (open.length > LIMITS.nesting) {
      throw mistake('limit', `Conditions are past the limit of ${LIMITS.nesting} levels`, expression.at);
    }
    open.push(name);
    try {
      const value = this.value(expression);
      if (typeof value === 'boolean' || value === UNKNOWN) return value;
      return mistake(
        'bad-condition',
        `Condition "${name}" must be a boolean, not ${kindOf(value)}`,
        expression.at,
      );
    } catch (error) {
      if (isTemplateError(error)) return error;
      throw error;
    } finally {
      open.pop();
    }
  }

  #evaluate(expression: Expression): PartialValue | Omitted {
    switch (expression.kind) {
      case 'literal':
        noteRead(expression);
        return this.read(expression);
      case 'list':
        return expression.items.map((item) => this.#evaluate(item)).filter((item) => item !== OMIT);
      case 'map': {
        const map = new Map<string, PartialValue>();
        for (const [key, member] of expression.entries) {
          const value = this.#evaluate(member);
          if (value !== OMIT) map.set(key, value);
        }
        return map;
      }
      case 'call':
        return this.#usesStandIns
          ? this.#orUnknown(() => this.#result(expression))
          : this.#result(expression);
    }
  }

  #result(expression: CallExpression): PartialValue | Omitted {
    const plugin = this.#plugin(expression);
    if ('choose' in plugin) {
      const branch = this.#withStandIns(false, () => this.#run(expression, (call) => plugin.choose(call)));
      return branch === OMIT || branch === UNKNOWN ? branch : this.#evaluate(branch);
    }
    return this.#run(expression, (call) => {
      const result = plugin.result(call);
      if (result !== OMIT) checkValueSize(result);
      return result;
    });
  }

  /** Visits inner calls first, and only the branch that a macro takes. */
  #visit(
    expression: Expression,
    tentative: boolean,
    diagnostics: Diagnostics | undefined,
    visit: Visitor,
  ): void {
    const guarded = (work: () => void): void => (diagnostics ? diagnostics.attempt(work) : work());
    const enter = (part: Expression, unsure = tentative): void =>
      this.#visit(part, unsure, diagnostics, visit);
    if (expression.kind !== 'call') {
      for (const part of partsOf(expression)) enter(part);
      return;
    }
    guarded(() => {
      const plugin = this.#plugin(expression);
      const { argument } = expression;
      if (!('choose' in plugin)) enter(argument);
      visit(expression, plugin, tentative);
      if (!('choose' in plugin)) return;
      const test = argument.kind === 'list' ? argument.items[plugin.conditionIndex ?? -1] : undefined;
      if (test) enter(test);
      const branch = this.#run(expression, (call) => plugin.choose(call));
      if (branch === UNKNOWN) enter(argument, true);
      else if (branch !== OMIT) enter(branch);
    });
  }

  #plugin({ name, at }: CallExpression): FunctionPlugin {
    const { template } = this.stack;
    const plugin =
      this.plugins.functions(template, 'value').get(name) ??
      this.plugins.functions(template, 'condition').get(name);
    if (!plugin) throw mistake('missing-plugin', `No plugin provides the function ${name}`, at);
    return plugin;
  }

  #run<T>(expression: CallExpression, work: (call: FunctionCall) => T): T | Unknown {
    try {
      return this.#placed(expression.at, expression.name, () => work(this.#call(expression)));
    } catch (error) {
      if (isNotKnownYet(error)) return UNKNOWN;
      throw error;
    }
  }

  /** Turns whatever `work` throws into a mistake at `at`, unless it already has a place. */
  #placed<T>(at: Position, subject: string, work: () => T): T {
    const isSecret = this.#watchSecrets();
    const reads: Read[] = [];
    try {
      return withReads(work, reads).result;
    } catch (error) {
      if (isNotKnownYet(error) || isNotLoaded(error)) throw error;
      if (!isTemplateError(error)) {
        const cause = isSecret() ? 'the cause is hidden, since it may show a secret' : messageOf(error);
        throw mistake('function-failed', `${subject} failed: ${cause}`, at);
      }
      // A plugin may have put a value in its message without `quote`.
      const secrets = longOnes(reads.flatMap(textsOf));
      throw new TemplateError(
        error.diagnostics.map(({ message, hint, ...found }) => ({
          ...found,
          at: found.at ?? at,
          message: `${found.at ? '' : `${subject}: `}${scrub(message, secrets)}`,
          hint: hint && scrub(hint, secrets),
        })),
      );
    }
  }

  #watchSecrets(): () => boolean {
    return this.stack.secretSources ? () => true : watchSecrets();
  }

  #call({ name, argument, at }: CallExpression): FunctionCall {
    const isSecret = this.#watchSecrets();
    const known = <T extends PartialValue>(
      value: PartialValue,
      fits: (value: PartialValue) => value is T,
    ): T => {
      if (!fits(value)) throw notKnownYet();
      return value;
    };
    return {
      name,
      argument,
      at,
      stack: this.stack,
      get secret() {
        return isSecret();
      },
      evaluate: (expression = argument) => known(this.value(expression), isKnown),
      partial: (expression = argument) => this.value(expression),
      condition: (expression) => known(this.condition(expression), (value) => typeof value === 'boolean'),
      quote: (value) => (isSecret() ? MASK : quote(value)),
      error: (message, hint) => mistake('bad-function-call', `${name}: ${message}`, at, hint),
      warn: (code, message, hint) =>
        this.#usesStandIns ? undefined : this.warnings?.warn(code, message, at, hint),
    };
  }
}
