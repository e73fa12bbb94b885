// One seed's run, and a batch of them.
import { Scene } from './scene.ts';
import { adopt } from './stories/adopt.ts';
import { exports } from './stories/exports.ts';
import { hooks } from './stories/hooks.ts';
import { plans } from './stories/plans.ts';
import { scaling } from './stories/scaling.ts';
import { signals } from './stories/signals.ts';
import { snapshots } from './stories/snapshots.ts';
import { suspend } from './stories/suspend.ts';
import { User } from './user.ts';
import { HAPPENINGS, World, type Happening, type Options, type Violation } from './world.ts';

const updates = (scene: Scene) => new User(scene).play(scene.world.between(2, 7));

export const STORIES = { updates, plans, hooks, suspend, snapshots, signals, scaling, exports, adopt };
type Story = keyof typeof STORIES;

/** Seeds take these in turn. The first story has the most ways to go, so it has the most seeds. */
const ROTA = [...Object.keys(STORIES), 'updates', 'updates', 'updates'] as Story[];

export interface Run {
  readonly seed: number;
  readonly story: Story;
  readonly violation?: Violation;
  readonly counts: ReadonlyMap<Happening, number>;
  readonly calls: number;
  /** Equal for two runs in which the same things happened at the same times. */
  readonly digest: string;
}

export async function simulate(seed: number, options: Options = {}): Promise<Run> {
  const world = new World(seed, options);
  const story = (options.story as Story | undefined) ?? ROTA[seed % ROTA.length]!;
  world.note(`story: ${story}`);
  await world.play(STORIES[story](new Scene(world)));
  return {
    seed,
    story,
    violation: world.violation,
    counts: world.counts,
    calls: world.calls,
    digest: world.digest(),
  };
}

export { simulateMoves } from './moves.ts';

export interface Batch {
  readonly violations: string[];
  readonly counts: Record<string, number>;
  /** The faults and outcomes that no seed had. */
  readonly unseen: string[];
  readonly calls: number;
}

export async function simulateMany(
  first: number,
  seeds: number,
  onRun?: (run: Run) => void,
  story?: Story,
): Promise<Batch> {
  const violations: string[] = [];
  const counts = Object.fromEntries(HAPPENINGS.map((happening) => [happening, 0]));
  let calls = 0;
  for (let seed = first; seed < first + seeds; seed++) {
    const run = await simulate(seed, { story });
    onRun?.(run);
    calls += run.calls;
    if (run.violation) violations.push(`seed ${seed} (${run.story}): ${run.violation.message}`);
    for (const [happening, count] of run.counts) counts[happening]! += count;
  }
  return { violations, counts, unseen: HAPPENINGS.filter((happening) => counts[happening] === 0), calls };
}
