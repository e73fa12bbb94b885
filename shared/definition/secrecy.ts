// Evaluation is synchronous, so the secrets that a result derives from are those that were read while it was
// computed. Plugins need to do nothing for their results to be marked.
import type { Secrecy } from '../values/marks.ts';
import type { PartialValue } from '../values/values.ts';

export type Read = Secrecy & { readonly value: PartialValue | undefined };

let secretsRead = 0;
const collectors: Read[][] = [];

/** Every value that may be secret is read through this. */
export function noteRead<T extends Read>(read: T): T['value'] {
  if (read.secret) {
    secretsRead++;
    for (const reads of collectors) reads.push(read);
  }
  return read.value;
}

/** The result tells whether a secret has been read since this call. */
export function watchSecrets(): () => boolean {
  const before = secretsRead;
  return () => secretsRead > before;
}

/** `reads` gets them even if `work` throws. */
export function withReads<T>(work: () => T, reads: Read[] = []): { result: T; reads: readonly Read[] } {
  collectors.push(reads);
  try {
    return { result: work(), reads };
  } finally {
    collectors.pop();
  }
}
