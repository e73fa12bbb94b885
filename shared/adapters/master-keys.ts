import { Buffer } from 'node:buffer';
import { createCipheriv, createDecipheriv, createSecretKey, type KeyObject } from 'node:crypto';
import type { DataKey, Keys, RandomBytes } from '../store/ports.ts';

export const KEY_BYTES = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const CIPHER = 'aes-256-gcm';
/** A wrapped key is this, then base64url of nonce, tag and ciphertext. */
const FORMAT = 'm1.';

/** Wraps each stack's key with one master key. */
export class MasterKeys implements Keys {
  readonly #masterKey: KeyObject;
  readonly #random: RandomBytes;

  constructor(masterKey: Uint8Array, random: RandomBytes) {
    if (masterKey.length !== KEY_BYTES) {
      throw new RangeError(`A master key has ${KEY_BYTES} bytes, not ${masterKey.length}`);
    }
    this.#masterKey = createSecretKey(masterKey);
    this.#random = random;
  }

  async create(stackId: string): Promise<DataKey> {
    const plain = this.#random(KEY_BYTES);
    const nonce = this.#random(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.#masterKey, nonce).setAAD(Buffer.from(stackId));
    const sealed = Buffer.concat([cipher.update(plain), cipher.final()]);
    const wrapped = FORMAT + Buffer.concat([nonce, cipher.getAuthTag(), sealed]).toString('base64url');
    return { plain, wrapped };
  }

  async unwrap(stackId: string, wrapped: string): Promise<Uint8Array> {
    if (!wrapped.startsWith(FORMAT)) throw new Error(`The key of stack ${stackId} has an unknown format`);
    const bytes = Buffer.from(wrapped.slice(FORMAT.length), 'base64url');
    try {
      const nonce = bytes.subarray(0, NONCE_BYTES);
      const decipher = createDecipheriv(CIPHER, this.#masterKey, nonce, { authTagLength: TAG_BYTES });
      decipher.setAAD(Buffer.from(stackId)).setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
      const plain = decipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES));
      decipher.final();
      return new Uint8Array(plain);
    } catch (cause) {
      throw new Error(`The key of stack ${stackId} is damaged, or was made with another master key`, {
        cause,
      });
    }
  }
}
