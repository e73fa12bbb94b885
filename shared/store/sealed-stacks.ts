// A stack's item is in clear, so that listing stacks needs no keys. One that holds a failure has a plugin's or a
// cloud's words in it, and is encrypted.
import type { StackRecord } from '../state/stack.ts';
import { decode, encode } from '../values/codec.ts';
import { Cipher } from './cipher.ts';
import type { Wrapping } from './items.ts';
import type { TreeKey } from './store-ports.ts';

const SEALED = '{"sealed":';

export function sealingFailures(cipherOf: (tree: TreeKey) => Promise<Cipher>): Wrapping {
  return {
    async wrap(text) {
      if (!/"(?:failure|cause)":/.test(text)) return text;
      const { rootId, wrappedKey, deletedAt } = decode(text) as StackRecord;
      const sealed = (await cipherOf({ rootId, wrappedKey })).seal(text).toString('base64');
      return encode({ sealed, rootId, wrappedKey, deletedAt });
    },
    async unwrap(payload) {
      if (!payload.startsWith(SEALED)) return payload;
      const { sealed, ...tree } = decode(payload) as TreeKey & { sealed: string };
      return (await cipherOf(tree)).open(Buffer.from(sealed, 'base64'));
    },
  };
}
