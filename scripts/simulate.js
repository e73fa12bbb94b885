// Runs the engine's simulation over many seeds, or shows one seed's story. See docs/simulation.md.
import { parseArgs } from 'node:util';
import { loadSimulation } from '../test/simulation/bundle.js';
import { SMALL_LIMITS } from '../test/simulation/mutations.js';

const PROGRESS_EVERY = 500;

const { values } = parseArgs({
  options: {
    seeds: { type: 'string', default: '10000' },
    first: { type: 'string', default: '1' },
    story: { type: 'string' },
    trace: { type: 'string' },
    'small-limits': { type: 'boolean' },
  },
});

function whole(option) {
  if (/^[1-9]\d{0,8}$/.test(values[option])) return Number(values[option]);
  console.error(`--${option} must be a whole number from 1, not ${JSON.stringify(values[option])}`);
  return process.exit(2);
}

async function traceOne({ simulate }) {
  const { violation } = await simulate(whole('trace'), { trace: console.log, story: values.story });
  console.log(violation?.message ?? 'No violation');
  return violation === undefined;
}

async function runMany({ simulateMany }) {
  const [first, seeds] = [whole('first'), whole('seeds')];
  const onRun = ({ seed, story, violation }) => {
    if (violation) console.log(`seed ${seed} (${story}): ${violation.message}`);
    if (seed % PROGRESS_EVERY === 0) console.error(`${seed - first + 1} of ${seeds} seeds`);
  };
  const { violations, counts, calls, ...batch } = await simulateMany(first, seeds, onRun, values.story);
  // No one story has everything in it.
  const unseen = values.story === undefined ? batch.unseen : [];
  for (const [happening, count] of Object.entries(counts))
    if (count > 0) console.log(`${String(count).padStart(9)}  ${happening}`);
  if (unseen.length > 0) console.log(`Never happened: ${unseen.join(', ')}`);
  const { user, system } = process.cpuUsage();
  const seconds = Math.round((user + system) / 1e6);
  console.log(`${seeds} seeds, ${calls} calls, ${violations.length} violations, ${seconds} s of CPU`);
  return violations.length + unseen.length === 0;
}

const simulation = await loadSimulation(values['small-limits'] ? SMALL_LIMITS : []);
const stories = Object.keys(simulation.STORIES);
if (values.story !== undefined && !stories.includes(values.story)) {
  console.error(`--story must be one of ${stories.join(', ')}, not ${JSON.stringify(values.story)}`);
  process.exit(2);
}
const play = values.trace === undefined ? runMany : traceOne;
process.exitCode = (await play(simulation)) ? 0 : 1;
