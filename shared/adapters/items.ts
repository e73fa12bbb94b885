import type { Expected, Item } from '../store/ports.ts';

/** An item as every table gives it back: its own fields only, and no `expiresAt` unless it has one. */
export function plainItem({ pk, sk, revision, body, expiresAt }: Item): Item {
  return expiresAt === undefined ? { pk, sk, revision, body } : { pk, sk, revision, body, expiresAt };
}

export function isExpected(storedRevision: string | undefined, expected: Expected | undefined): boolean {
  return expected === undefined || expected.revision === (storedRevision ?? null);
}
