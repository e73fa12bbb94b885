// The embedded host's own parts, in a scratch folder, with their use counted.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { withDurableReplies } from '../infra/local/durable-replies.ts';
import { FolderObjects } from '../infra/local/folder-objects.ts';
import { inProcess } from '../infra/local/in-process.ts';
import { openKeyFile } from '../infra/local/key-file.ts';
import { LmdbTable } from '../infra/local/lmdb-table.ts';
import { createApi } from '../lambdas/heat/router.ts';
import type { Engine } from '../shared/assembly.ts';
import type { Clock } from '../shared/store/ports.ts';
import { systemClock, systemRandom } from '../shared/store/system.ts';
import { Client } from './client.ts';
import { meteredObjects, meteredTable, noUsage, type Usage } from './metering.ts';
import { errorResponse } from '../lambdas/http/errors.ts';

export interface Measured extends Usage {
  readonly seconds: number;
  readonly cpuSeconds: number;
  readonly executions: number;
  readonly transitions: number;
  readonly invocations: number;
}

export interface Embedded {
  readonly folder: string;
  readonly client: Client;
  readonly engine: Engine;
  readonly table: LmdbTable;
  measure(this: void, work: () => Promise<void>): Promise<Measured>;
}

export async function inScratch<T>(work: (folder: string) => Promise<T> | T): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), 'calor-bench-'));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export function withEmbedded<T>(
  work: (host: Embedded) => Promise<T>,
  clock: Clock = systemClock,
): Promise<T> {
  return inScratch(async (folder) => {
    const [usage, table] = [noUsage(), new LmdbTable(join(folder, 'table'))];
    const { engine, workflows } = inProcess({
      table: meteredTable(table, usage),
      objects: meteredObjects(new FolderObjects(join(folder, 'objects')), usage),
      keys: await openKeyFile(join(folder, 'key')),
      clock,
      random: systemRandom,
      process: 'bench',
      defer: setImmediate,
      signalBase: () => 'http://localhost',
    });
    const measure = async (task: () => Promise<void>): Promise<Measured> => {
      Object.assign(usage, noUsage());
      const [before, cpu, started] = [workflows.counters, process.cpuUsage(), performance.now()];
      await task();
      const seconds = (performance.now() - started) / 1000;
      await workflows.idle();
      const [{ user, system }, after] = [process.cpuUsage(cpu), workflows.counters];
      return {
        ...usage,
        seconds,
        cpuSeconds: (user + system) / 1e6,
        executions: after.executions - before.executions,
        transitions: after.transitions - before.transitions,
        invocations: after.invocations - before.invocations,
      };
    };
    const api = withDurableReplies(createApi(engine).fetch, table, (error) => errorResponse(error));
    try {
      return await work({
        folder,
        engine,
        table,
        measure,
        client: new Client((url, init) => api(new Request(url, init))),
      });
    } finally {
      await workflows.stop();
      await table.close();
    }
  });
}
