// Small stacks on a new `calor serve`, twice over, and on each running Heat that HEAT_ENDPOINTS lists.
import { randomUUID } from 'node:crypto';
import { Client } from './client.ts';
import { ENVIRONMENT, kill, medianSeconds, serve, TEMPLATE } from './command.ts';
import { inScratch } from './embedded.ts';
import { SHAPES, type Shape } from './shapes.ts';

const STACKS = [
  ['wide', 200],
  ['chain', 50],
  ['group of chains', 100],
  ['uneven', 6],
] as const;
const ACTIONS = ['create', 'update', 'delete'] as const;
const OPENSTACK_RUNS = 3;

/** Heat's store outlasts a run. */
const freshName = (): string => `bench-${randomUUID()}`;

async function secondsOfActions(client: Client, shape: Shape): Promise<number[]> {
  const [name, seconds] = [freshName(), [] as number[]];
  for (const action of ACTIONS) {
    const started = performance.now();
    await client[action](name, shape);
    seconds.push((performance.now() - started) / 1000);
  }
  return seconds;
}

/** For each stack, and within that for each action. */
async function secondsOfAll(client: Client): Promise<number[]> {
  const seconds: number[] = [];
  for (const [name, count] of STACKS) seconds.push(...(await secondsOfActions(client, SHAPES[name](count))));
  return seconds;
}

async function compare(calor: Client, heats: readonly Client[]): Promise<void> {
  const rounds = [await secondsOfAll(calor), await secondsOfAll(calor)];
  const theirs: number[][] = [];
  for (const heat of heats) theirs.push(await secondsOfAll(heat));
  const labels = STACKS.flatMap(([name, count]) => ACTIONS.map((action) => `${name} ${count} ${action}`));
  for (const [row, label] of labels.entries()) {
    const cellOf = (run: readonly number[]): number => run[row] ?? NaN;
    const [own, others] = [rounds.map(cellOf), theirs.map(cellOf)];
    const ratios = own.map((seconds) => `${(Math.min(...others) / seconds).toFixed(1)}x`).join(', then ');
    const versus = `; Heat ${others.map((seconds) => `${seconds.toFixed(2)} s`).join(', ')}; ${ratios} the fastest`;
    const ours = own.map((seconds) => `${seconds.toFixed(3)} s`).join(', then ');
    console.log(`${label}: ${ours}${heats.length > 0 ? versus : ''}`);
  }
}

/** The client looks every 5 s unless it is told otherwise, and 1 s is its least. */
function timeOpenstack({ endpoint }: Client): void {
  const create = ['stack', 'create', '-t', TEMPLATE, '-e', ENVIRONMENT, '--wait', '--poll', '1'];
  const access = ['--os-auth-type', 'none', '--os-endpoint', endpoint];
  const seconds = medianSeconds(OPENSTACK_RUNS, 'openstack', () => [...access, ...create, freshName()]);
  console.log(`openstack stack create --wait of the example on ${endpoint}: ${seconds.toFixed(2)} s`);
}

export function small(): Promise<void> {
  const endpoints = process.env.HEAT_ENDPOINTS?.match(/\S+/g) ?? [];
  const heats = endpoints.map((endpoint) => new Client(fetch, endpoint));
  if (heats.length === 0) console.log('HEAT_ENDPOINTS names no Heat, so Calor runs alone');
  return inScratch(async (home) => {
    const { server, client } = await serve(home);
    try {
      await compare(client, heats);
    } finally {
      await kill(server);
    }
    heats.forEach(timeOpenstack);
  });
}
