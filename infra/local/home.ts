// The folder in which the embedded host keeps everything, and the lock that gives it to one process.
import { Buffer } from 'node:buffer';
import {
  closeSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join, resolve } from 'node:path';
import * as v from 'valibot';
import { newToken } from './credentials.ts';
import { writeDurably } from './durable-files.ts';

/** A request names in this header the process that it is meant for, and a reply the one that it came from. */
export const PROCESS_HEADER = 'calor-process';
/** The status of a request that was left undone: it is for another process, or this one is stopping. */
export const MISDIRECTED = 421;

const holderSchema = v.object({
  url: v.string(),
  /** Where other machines reach it. */
  publicUrl: v.optional(v.string()),
  /** Random, and new in every process. */
  process: v.string(),
  /** Only for messages: a PID may be reused. */
  pid: v.number(),
  /** Whether it stays until it is told to stop. */
  serves: v.boolean(),
  simulates: v.optional(v.boolean()),
  config: v.optional(v.string()),
  /** What its configuration said when it was read, as JSON. */
  settings: v.optional(v.string()),
  cloud: v.optional(v.string()),
  /** By cloud: its account and region. */
  places: v.optional(v.record(v.string(), v.string())),
  /** Why operations are waiting for another command. */
  waits: v.optional(v.array(v.string())),
});

const habitsSchema = v.object({
  /** The ports that signal URLs may hold, the favourite first. */
  ports: v.array(v.number()),
  /** The configuration file of the last command that served, planned or deployed. */
  config: v.optional(v.string()),
  /** The cloud of a run that may have left operations unfinished. */
  workNeeds: v.optional(v.string()),
  droppedExpiredAt: v.optional(v.number()),
});

/** What the process that holds a home tells the others. */
export type Holder = v.InferOutput<typeof holderSchema>;
/** What one run leaves for the next. */
export type Habits = v.InferOutput<typeof habitsSchema>;

export interface HomeLock {
  release(): void;
}

export type TokenFile = 'token' | 'proxy-token';

export class Home {
  readonly path: string;

  constructor(path: string) {
    this.path = resolve(path);
  }

  file(
    name: 'table' | 'objects' | 'key' | 'lock' | 'holder.json' | 'habits.json' | '.gitignore' | TokenFile,
  ): string {
    return join(this.path, name);
  }

  /** `undefined` if another process holds it. The kernel drops the lock with its process, however that ends. */
  async tryLock(): Promise<HomeLock | undefined> {
    const { tryLock } = await import('fs-native-extensions');
    this.#make();
    const lock = openSync(this.file('lock'), 'a+', 0o600);
    if (!tryLock(lock)) {
      closeSync(lock);
      return undefined;
    }
    const forgetHolder = (): void => rmSync(this.file('holder.json'), { force: true });
    forgetHolder();
    return {
      release() {
        forgetHolder();
        closeSync(lock);
      },
    };
  }

  /** `undefined` if there is none, or none that is sound. */
  async token(name: TokenFile = 'token'): Promise<string | undefined> {
    return /^\w{32,}$/.exec(textOf(this.file(name)).trim())?.[0];
  }

  async ensureToken(name: TokenFile = 'token'): Promise<string> {
    const known = await this.token(name);
    if (known) return known;
    this.#make();
    const token = newToken();
    await writeDurably(this.file(name), Buffer.from(`${token}\n`), renameSync);
    return token;
  }

  /** It may have died since, so check that its URL answers in its name. */
  holder(): Promise<Holder | undefined> {
    return read(this.file('holder.json'), holderSchema);
  }

  /** It is of no use after a power cut, so nothing waits for the disk. */
  announce(holder: Holder): void {
    const [path, draft] = [this.file('holder.json'), join(this.path, '.holder.draft')];
    writeFileSync(draft, `${JSON.stringify(holder)}\n`, { mode: 0o600 });
    renameSync(draft, path);
  }

  async habits(): Promise<Habits> {
    return (await read(this.file('habits.json'), habitsSchema)) ?? { ports: [] };
  }

  async remember(changes: Partial<Habits>): Promise<void> {
    const before = await this.habits();
    const after = { ...before, ...changes };
    if (JSON.stringify(after) !== JSON.stringify(before)) await write(this.file('habits.json'), after);
  }

  #make(): void {
    if (statSync(this.path, { throwIfNoEntry: false })?.isDirectory() === false)
      throw new Error(`The home ${this.path} is not a folder`);
    mkdirSync(this.path, { recursive: true, mode: 0o700 });
    // It holds a key, and often lies in a repository. A folder with other things in it is not ours to hide.
    const isNew = readdirSync(this.path).every((name) => name === '.gitignore');
    if (isNew && !statSync(this.file('.gitignore'), { throwIfNoEntry: false })?.size)
      writeFileSync(this.file('.gitignore'), '*\n', { mode: 0o600 });
  }
}

/** These files are hints, so one that is damaged or cannot be read counts as absent. */
function textOf(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

async function read<T>(path: string, schema: v.GenericSchema<unknown, T>): Promise<T | undefined> {
  const result = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), textOf(path));
  return result.success ? result.output : undefined;
}

function write(path: string, data: object): Promise<void> {
  return writeDurably(path, Buffer.from(`${JSON.stringify(data)}\n`), renameSync);
}
