import type { BlobRef } from './common.ts';

export interface ExportRecord {
  readonly name: string;
  readonly region: string;
  readonly stackId: string;
  readonly rootId: string;
  /** The latest of its stack's operations that has taken it. An earlier one may not change it. */
  readonly operation: number;
  /** Among its stack's content, and so encrypted. Absent while the name is only reserved. */
  readonly value?: BlobRef;
  /** Stacks' IDs. */
  readonly importers: readonly string[];
  /** A delete of its stack has found it unused. */
  readonly closed?: boolean;
  /** That delete has begun, so the value may name what is gone. An update that takes over sets it anew. */
  readonly withdrawn?: boolean;
}

/** The exports that a stack may own or import. */
export interface Links {
  readonly imports: ReadonlyMap<string, Pick<ExportRecord, 'name' | 'region'>>;
  readonly exports: Links['imports'];
  /** Every value that its exports may have, so that tidying keeps them. */
  readonly values: readonly BlobRef[];
}
