// Time and store traffic as stacks grow. Each run has a process of its own.
import { execFileSync } from 'node:child_process';
import { watchHeap } from '../infra/local/v8-tuning.ts';
import { withEmbedded, type Measured } from './embedded.ts';
import { SHAPES, type ShapeName } from './shapes.ts';

type Run = Record<'create' | 'update' | 'delete', Measured>;

export function runOnce(name: ShapeName, count: number): Promise<Run> {
  // As the command does.
  watchHeap();
  return withEmbedded(async ({ client, measure }) => {
    // Or the smaller run would mostly measure the compiler.
    await client.create('warm', SHAPES[name](500));
    await client.update('warm', SHAPES[name](500));
    await client.delete('warm');
    const shape = SHAPES[name](count);
    const create = await measure(() => client.create('s', shape));
    const update = await measure(() => client.update('s', shape));
    const remove = await measure(() => client.delete('s'));
    return { create, update, delete: remove };
  });
}

function runApart(name: ShapeName, count: number): Run {
  const args = [process.argv[1] ?? '', 'one', name, String(count)];
  return JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' })) as Run;
}

export function scale(): void {
  for (const name of ['wide', 'fan-in', 'group'] as const) {
    const [small, large] = [runApart(name, 1000), runApart(name, 10_000)];
    for (const action of ['create', 'delete'] as const) {
      const [a, b] = [small[action], large[action]];
      const growth = (key: keyof Measured): string => `${(b[key] / a[key] / 10).toFixed(2)}x`;
      const times = `${a.seconds.toFixed(2)} s for 1,000, ${b.seconds.toFixed(2)} s for 10,000`;
      console.log(
        `${name} ${action}: ${times}; per resource, time ${growth('seconds')} and bytes written ${growth('bytesWritten')}`,
      );
    }
    if (name === 'wide') showChange('1 of 10,000 resources', large.update);
  }
  showChange('1 of 3,000 provider resources', runApart('providers', 6000).update);
}

function showChange(what: string, { executions, writes, objectWrites, seconds }: Measured): void {
  console.log(
    `changing ${what}: ${executions} executions, ${writes + objectWrites} writes, ${seconds.toFixed(2)} s`,
  );
}
