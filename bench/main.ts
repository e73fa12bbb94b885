// `npm run bench -- [PART]...` runs the parts, or all. docs/performance.md has the figures.
import { bundles } from './bundles.ts';
import { load } from './load.ts';
import { memory } from './memory.ts';
import { cost, modelled } from './modelled.ts';
import { rounds } from './rounds.ts';
import { runOnce, scale } from './scale.ts';
import type { ShapeName } from './shapes.ts';
import { small } from './small.ts';
import { startup } from './startup.ts';
import { tofu } from './tofu.ts';

const PARTS = new Map(
  Object.entries({ small, tofu, startup, bundles, scale, memory, load, rounds, cost, modelled }),
);

const args = process.argv.slice(2);
if (args[0] === 'one') console.log(JSON.stringify(await runOnce(args[1] as ShapeName, Number(args[2]))));
else {
  for (const name of args.length > 0 ? args : PARTS.keys()) {
    const part = PARTS.get(name);
    if (!part) throw new Error(`There is no part "${name}". There are ${[...PARTS.keys()].join(', ')}`);
    await part();
  }
}
