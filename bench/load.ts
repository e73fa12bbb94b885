// Many stacks at once, with a crash in the middle.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from './client.ts';
import { kill, serve } from './command.ts';
import { inScratch } from './embedded.ts';
import { SHAPES } from './shapes.ts';

const [STACKS, RESOURCES] = [100, 30];

interface Listed {
  readonly id: string;
  readonly stack_name: string;
  readonly stack_status: string;
}

async function stacksOf(client: Client): Promise<Listed[]> {
  return (await client.call<{ stacks: Listed[] }>('GET', '/stacks')).stacks;
}

function unfinished(stacks: readonly Listed[]): number {
  return stacks.filter((stack) => stack.stack_status === 'CREATE_IN_PROGRESS').length;
}

/** A resource that was made twice would have two events of completion. */
async function checkMadeOnce(client: Client, { id, stack_name, stack_status }: Listed): Promise<void> {
  const { events } = await client.call<{ events: unknown[] }>(
    'GET',
    `/stacks/${stack_name}/${id}/events?resource_status=COMPLETE`,
  );
  if (stack_status !== 'CREATE_COMPLETE' || events.length !== RESOURCES + 1)
    throw new Error(`${stack_name} is ${stack_status}, with ${events.length} completions`);
}

export function load(): Promise<void> {
  return inScratch(async (home) => {
    const started = performance.now();
    const first = await serve(home);
    let running: number;
    try {
      await Promise.all(
        Array.from({ length: STACKS }, (_, index) =>
          first.client.begin(`s${index}`, SHAPES['fan-in'](RESOURCES)),
        ),
      );
      while ((running = unfinished(await stacksOf(first.client))) === STACKS) await sleep(10);
    } finally {
      await kill(first.server);
    }
    if (running === 0) throw new Error('Every stack had finished before the kill');
    const { server, client } = await serve(home);
    try {
      while (unfinished(await stacksOf(client)) > 0) await sleep(50);
      const seconds = (performance.now() - started) / 1000;
      const stacks = await stacksOf(client);
      if (stacks.length !== STACKS) throw new Error(`There are ${stacks.length} stacks`);
      for (const stack of stacks) await checkMadeOnce(client, stack);
      console.log(
        `${STACKS} stacks of ${RESOURCES}, killed with ${running} unfinished: all complete in ${seconds.toFixed(1)} s, none lost or doubled`,
      );
    } finally {
      await kill(server);
    }
  });
}
