// A step's work reads from top to bottom, and leaves early by throwing one of these. The next invocation
// starts from the top again, and passes over what the record shows to be done.
import type { Failure } from '../../state/failure.ts';

/** There is nothing to do for now. */
export class Paused extends Error {
  constructor(
    readonly seconds: number,
    readonly deadline?: number,
  ) {
    super('The step is paused');
  }
}

/** The resource has failed, and its instance says so. */
export class Failed extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

/** The operation is stopping, and this node has nothing under way. */
export class Skipped extends Error {}

/** Another invocation has the resource now. */
export class ClaimLost extends Error {}
