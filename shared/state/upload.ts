import type { Diagnostic } from '../values/diagnostics.ts';
import type { Lease } from './common.ts';
import type { StackFailure } from './failure.ts';

/** An object that has been put in the inbox. */
export interface Upload {
  readonly key: string;
  /** Hexadecimal. It orders the uploads of one key, and no others. */
  readonly sequencer: string;
  readonly at: number;
  readonly version?: string;
}

/** The uploads for one stack name. */
export interface UploadRecord {
  /** By key, the highest that has been dealt with. */
  readonly sequencers: ReadonlyMap<string, string>;
  /** The last one that was dealt with, and what came of it. */
  readonly latest?: { readonly upload: Upload; readonly result: UploadResult };
  /** Whoever is dealing with one now. */
  readonly holder?: { readonly id: string; readonly lease: Lease };
}

export interface UploadResult {
  readonly state: 'refused' | 'running' | 'succeeded' | 'failed';
  readonly message: string;
  readonly stackId?: string;
  readonly stackStatus?: string;
  readonly failure?: StackFailure;
  readonly diagnostics?: readonly Diagnostic[];
  /** For one that is held: what it would destroy, and its saved plan. */
  readonly destroys?: readonly string[];
  readonly planId?: string;
}
