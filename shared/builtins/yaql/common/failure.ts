/** A mistake in an expression. The innermost call that it passes through fills in the offset. */
export class Failure extends Error {
  constructor(
    message: string,
    public offset?: number,
    readonly hint?: string,
  ) {
    super(message);
  }
}

export function fail(message: string): never {
  throw new Failure(message);
}

export function located(error: unknown, offset: number | undefined): unknown {
  if (error instanceof Failure) error.offset ??= offset;
  return error;
}
