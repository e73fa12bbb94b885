import { Opaque, type Item } from './items.ts';
import { spend } from './meter.ts';
import type { Expression } from './syntax.ts';

export type Named = ReadonlyMap<string, Item>;

/** An argument that the function evaluates itself, with `$1`, `$2`, ... and any named variables set. */
export type Lambda = (args?: readonly Item[], named?: Named) => Item;

const STEPS_FOR_A_LEVEL = 0.1;

/** The variables and defined functions in sight. YAQL calls it a context, and `let` returns one. */
export class Scope extends Opaque {
  readonly kind = 'a context';

  constructor(
    private readonly evaluator: (expression: Expression, scope: Scope) => Item,
    private readonly parent?: Scope,
    private readonly numbered: readonly Item[] = [],
    private readonly named?: Named,
    private readonly defined?: { readonly name: string; readonly body: Lambda },
  ) {
    super();
  }

  evaluate(expression: Expression): Item {
    return this.evaluator(expression, this);
  }

  with(numbered: readonly Item[] = [], named?: Named): Scope {
    return new Scope(this.evaluator, this, numbered, named);
  }

  withFunction(name: string, body: Lambda): Scope {
    return new Scope(this.evaluator, this, [], undefined, { name, body });
  }

  /** A variable that was never set is null. */
  variable(name: string): Item {
    spend(STEPS_FOR_A_LEVEL);
    const found = this.named?.has(name) ? this.named.get(name) : this.numbered[Number(name) - 1];
    return found === undefined ? (this.parent?.variable(name) ?? null) : found;
  }

  definedFunction(name: string): Lambda | undefined {
    spend(STEPS_FOR_A_LEVEL);
    return this.defined?.name === name ? this.defined.body : this.parent?.definedFunction(name);
  }
}
