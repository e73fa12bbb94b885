// Kills the command at random moments as it creates and deletes a stack on the lab, and counts what the cloud holds.
import { deepStrictEqual } from 'node:assert';
import { rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { CALOR, labProject } from './openstack/lab.js';

const { values: options, positionals } = parseArgs({
  options: { kills: { type: 'string', default: '30' }, longest: { type: 'string', default: '8' } },
  allowPositionals: true,
});
if (positionals.length !== 1) {
  console.error('usage: node scripts/openstack-kills.js TEMPLATE [--kills N] [--longest SECONDS]');
  process.exit(2);
}

const lab = await labProject();
const calor = (...args) => lab.start(process.execPath, CALOR, ...args, '--cloud', 'openstack');
const [UP, DOWN] = [
  ['up', 'trial', resolve(positionals[0]), '--yes'],
  ['down', 'trial', '--yes'],
];
let kills = 0;

/** Gives it again after each kill, or lets `serve` carry on for a while. It ends with the command's success. */
async function run(command, most) {
  for (let own = 0; ; own++) {
    const isServed = own > 0 && own < most && Math.random() < 0.5;
    const { child, ended } = isServed ? calor('serve', '--port', '0') : calor(...command);
    const due = own < most ? [sleep(1000 + Math.random() * (options.longest - 1) * 1000)] : [];
    const result = await Promise.race([ended, ...due]);
    // `serve` may have finished the delete.
    if (result?.status === 0 || (command === DOWN && own > 0 && /could not be found/.test(result?.output)))
      return;
    if (result) throw new Error(result.output.slice(-3000));
    child.kill('SIGKILL');
    await ended;
    kills++;
  }
}

await run(UP, 0);
const expected = await lab.holdings();
await run(DOWN, 0);
console.log('undisturbed:', JSON.stringify(expected));
while (kills < options.kills) {
  const most = () => Math.min(10, options.kills - kills);
  await run(UP, most());
  deepStrictEqual(await lab.holdings(), expected);
  console.log(`after ${kills} kills: created, and the same`);
  await run(DOWN, Math.ceil(most() / 2));
  deepStrictEqual(await lab.holdings(), {});
  console.log(`after ${kills} kills: deleted, and the project is empty`);
}
rmSync(lab.folder, { recursive: true });
