// LMDB trusts its file. It prints to stderr when a write finds no room, and the process dies when a read
// passes the file's end. So the file is looked after from outside.
import { Buffer } from 'node:buffer';
import { spawnSync } from 'node:child_process';
import { appendFileSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { open } from 'lmdb';
import type { Batch } from './lmdb-batch.ts';
import { decodeValue, type Database } from './lmdb-records.ts';

export const OPTIONS = {
  noSubdir: false,
  encoding: 'binary',
  keyEncoding: 'binary',
  permissionsMode: 0o600,
  // Each time that it outgrows its map it makes another, and keeps the old. On Windows the file would be this long.
  ...(process.platform !== 'win32' && { mapSize: 256 * 2 ** 20 }),
  // Writes come in batches already, and LMDB's own would fail in a promise that nobody can catch.
  eventTurnBatching: false,
} as const;

/** Enough for LMDB's two files when they are new, and for a commit's own bookkeeping. */
const BASE_BYTES = 128 * 1024;
const PAGES_FOR_A_WRITE = 3;
/** Pages may be half full. */
const ROOM_FOR_A_BYTE = 2;

function sizeOf(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.size ?? 0;
}

export function hasTable(directory: string): boolean {
  return sizeOf(join(directory, 'data.mdb')) > 0;
}

export class LmdbFile {
  readonly db: Database;
  readonly #path: string;
  #size: number;
  #usage: { readonly pageSize: number; readonly bytes: number };

  constructor(directory: string) {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    this.#path = join(directory, 'data.mdb');
    if (!hasTable(directory) || sizeOf(join(directory, 'lock.mdb')) === 0) tryRoom(join(directory, 'trial'));
    this.db = open({ ...OPTIONS, path: directory, encoder: { decode: decodeValue } });
    this.#size = sizeOf(this.#path);
    this.#usage = this.#measure();
    // A sound file may end early too, if its last pages are free.
    if (this.#size < this.#usage.bytes && !canBeRead(directory)) throw new Error('its file is cut short');
  }

  async commit(batch: Batch): Promise<void> {
    this.makeRoomFor([batch.size]);
    await batch.commitTo(this.db);
    this.#usage = this.#measure();
  }

  /** Throws the system's error if the file cannot be made long enough for these commits. */
  makeRoomFor(batches: readonly Batch['size'][], spareBytes = 0): void {
    const { pageSize, bytes } = this.#usage;
    let wanted = bytes + spareBytes + BASE_BYTES;
    // A page is copied once in a commit, however many writes touch it.
    for (const { writes, bytes: written } of batches)
      wanted += Math.min(writes * PAGES_FOR_A_WRITE * pageSize, bytes) + written * ROOM_FOR_A_BYTE;
    // On Windows, LMDB sets the file's length itself.
    if (this.#size >= wanted || process.platform === 'win32') return;
    this.#size = sizeOf(this.#path);
    if (this.#size >= wanted) return;
    const growth = Math.max(wanted - this.#size, BASE_BYTES);
    appendFileSync(this.#path, Buffer.alloc(growth));
    this.#size += growth;
  }

  #measure(): { pageSize: number; bytes: number } {
    const { pageSize, lastPageNumber } = this.db.getStats() as { pageSize: number; lastPageNumber: number };
    return { pageSize, bytes: (lastPageNumber + 1) * pageSize };
  }
}

function tryRoom(file: string): void {
  try {
    writeFileSync(file, Buffer.alloc(BASE_BYTES));
  } finally {
    rmSync(file, { force: true });
  }
}

/** In another process, which may die of it. */
function canBeRead(directory: string): boolean {
  const read = 'for (const _ of require(process.argv[1]).open(JSON.parse(process.argv[2])).getRange());';
  const options = JSON.stringify({ ...OPTIONS, path: directory, readOnly: true });
  const lmdb = createRequire(import.meta.url).resolve('lmdb');
  return spawnSync(process.execPath, ['--eval', read, lmdb, options], { stdio: 'ignore' }).status === 0;
}
