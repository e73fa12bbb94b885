// Immutable content of one tree, named by hash: files, compiled templates, schedules and oversized records.
import type { BlobRef } from '../state/common.ts';
import { decode, encode } from '../values/codec.ts';
import type { BlobMemory } from './blob-memory.ts';
import { IN_OBJECTS, IN_TABLE, type BlobStorage } from './blob-storage.ts';
import type { Cipher } from './cipher.ts';
import type { Wrapping } from './items.ts';
import type { Clock } from './ports.ts';

/** Small content is quicker and cheaper in the table. */
const LONGEST_IN_TABLE = 32 * 1024;

/** Past this, a record's item only points at it. */
const LONGEST_INLINE = 128 * 1024;
const POINTER = '@';

/** Content that nothing refers to is kept for a day after it was last written, and rewritten after an hour. */
const KEPT_MILLISECONDS = 24 * 3600_000;
const FRESH_MILLISECONDS = 3600_000;

const REFERENCE = /[to][\da-f]{32}/g;

export class Blobs implements Wrapping {
  constructor(
    private readonly storage: BlobStorage,
    private readonly cipher: Cipher,
    private readonly clock: Clock,
    private readonly memory: BlobMemory,
  ) {}

  /** The reference that `putFile` gives. */
  fileRef(text: string): BlobRef {
    return IN_OBJECTS + this.cipher.digest(encode(text));
  }

  /** A secret that only the tree's key gives. No content has the same hash, since none is encoded like this. */
  token(purpose: string): string {
    return this.cipher.digest(`token for ${purpose}`);
  }

  /** Content as text for a client to bring back, which it can neither read nor change. */
  seal(content: object): string {
    return this.cipher.seal(encode(content)).toString('base64url');
  }

  /** `undefined` for anything that this tree did not seal. */
  unseal<T>(text: string): T | undefined {
    try {
      return decode(this.cipher.open(Buffer.from(text, 'base64url'))) as T;
    } catch {
      return undefined;
    }
  }

  putFile(text: string): Promise<BlobRef> {
    return this.#put(text, encode(text), IN_OBJECTS);
  }

  put(content: unknown): Promise<BlobRef> {
    return this.#put(content, encode(content));
  }

  /** Stores nothing, and stops encoding, once the items have come to more than `longest` characters. */
  async putList(items: readonly unknown[], longest: number): Promise<BlobRef | undefined> {
    const texts: string[] = [];
    let length = 0;
    for (const item of items) {
      const text = encode(item);
      if ((length += text.length) > longest) return undefined;
      texts.push(text);
    }
    return this.#put(items, `[${texts.join()}]`);
  }

  /** The content if this process has it at hand. The caller knows what was stored. */
  peek<T>(ref: BlobRef): T | undefined {
    return this.memory.get(this.storage.rootId, ref)?.content as T | undefined;
  }

  async get<T>(ref: BlobRef): Promise<T> {
    return (
      this.peek<T>(ref) ?? ((await this.memory.once(`get ${this.#name(ref)}`, () => this.#load(ref))) as T)
    );
  }

  async #load(ref: BlobRef): Promise<unknown> {
    const text = await this.#read(ref);
    return this.#remember(ref, decode(text), text);
  }

  wrap(text: string): string | Promise<string> {
    const sealed = this.cipher.seal(text);
    if (sealed.length <= LONGEST_INLINE) return sealed.toString('base64');
    const ref = IN_OBJECTS + this.cipher.digest(text);
    return this.storage.write(ref, () => sealed).then(() => POINTER + ref);
  }

  unwrap(payload: string): string | Promise<string> {
    return payload.startsWith(POINTER)
      ? this.#read(payload.slice(1))
      : this.cipher.open(Buffer.from(payload, 'base64'));
  }

  /** A record's payload as text in which every reference that it holds can be found. */
  revealed(payload: string): string {
    return payload.startsWith(POINTER) ? payload : this.cipher.open(Buffer.from(payload, 'base64'));
  }

  /** Whatever `texts` lead to. References are found by their looks, so no kind of record can be forgotten. */
  async reachableFrom(texts: readonly string[]): Promise<Set<BlobRef>> {
    const reached = new Set(texts.flatMap((text) => text.match(REFERENCE) ?? []));
    for (const ref of reached) {
      const sealed = await this.storage.read(ref);
      for (const next of (sealed && this.cipher.open(sealed).match(REFERENCE)) ?? []) reached.add(next);
    }
    return reached;
  }

  keepOnly(reached: ReadonlySet<BlobRef>): Promise<void> {
    const limit = this.clock.now() - KEPT_MILLISECONDS;
    return this.storage.drop((ref, writtenAt) => writtenAt < limit && !reached.has(ref));
  }

  async #put(content: unknown, text: string, place?: string): Promise<BlobRef> {
    const ref =
      (place ?? (text.length > LONGEST_IN_TABLE ? IN_OBJECTS : IN_TABLE)) + this.cipher.digest(text);
    const now = this.clock.now();
    if (now - (this.memory.get(this.storage.rootId, ref)?.writtenAt ?? -Infinity) < FRESH_MILLISECONDS)
      return ref;
    await this.memory.once(`put ${this.#name(ref)}`, () =>
      this.storage.write(ref, () => this.cipher.seal(text)),
    );
    this.#remember(ref, content, text, now);
    return ref;
  }

  #remember(ref: BlobRef, content: unknown, text: string, writtenAt?: number): unknown {
    this.memory.set(ref, { rootId: this.storage.rootId, content, writtenAt }, text.length);
    return content;
  }

  async #read(ref: BlobRef): Promise<string> {
    const sealed = await this.storage.read(ref);
    if (!sealed) throw new Error(`The stored content ${this.#name(ref)} is missing`);
    return this.cipher.open(sealed);
  }

  #name(ref: BlobRef): string {
    return `${this.storage.rootId}/${ref}`;
  }
}
