export type RefusalKind =
  /** No such stack, resource, output, event or snapshot in this project. */
  | 'not-found'
  /** The name is taken. */
  | 'exists'
  /** The stack is busy with an operation that this one cannot take over from. */
  | 'in-progress'
  /** The stack or resource is in no state for it. */
  | 'not-supported'
  /** An update changes an immutable parameter. */
  | 'immutable'
  /** The stack has changed since the plan that was approved. */
  | 'outdated'
  /** The caller may not do it. */
  | 'forbidden'
  /** The request itself is wrong. */
  | 'invalid';

/** A request that was turned down, with nothing changed. A mistake in a template is a `TemplateError`. */
export class Refusal extends Error {
  override readonly name = 'Refusal';

  constructor(
    readonly kind: RefusalKind,
    message: string,
  ) {
    super(message);
  }
}

export function notFound(kind: string, name: string, within = ''): Refusal {
  return new Refusal('not-found', `The ${kind} ${JSON.stringify(name)} could not be found${within}`);
}

export function missingResource(stack: { readonly name: string }, name: string): Refusal {
  return notFound('resource', name, ` in the stack "${stack.name}"`);
}
