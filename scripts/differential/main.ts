// Compares Calor with a Heat on this machine, over random expressions. docs/compatibility.md has the command.
import { parseArgs } from 'node:util';
import { HOT } from '../../shared/builtins/hot/format/versions.ts';
import { jsonText } from '../../shared/values/text.ts';
import { identical, type Value } from '../../shared/values/values.ts';
import { askCalor } from './calor.ts';
import { ExpressionWriter } from './expressions.ts';
import type { Outcome } from './fixture.ts';
import { Heat } from './heat.ts';
import { Random } from './random.ts';

const BATCH = 100;
const VERSIONS = [
  HOT.wallaby,
  HOT.pike,
  HOT.wallaby,
  HOT.newton,
  HOT.wallaby,
  HOT.liberty,
  HOT.wallaby,
  HOT.ocata,
  HOT.rocky,
  HOT.kilo,
  HOT.wallaby,
  HOT.icehouse,
];

interface Trial {
  readonly expression: Value;
  readonly calor: Outcome;
}

function agree(a: Outcome, b: Outcome, byStage: boolean): boolean {
  if (a.kind === 'value' && b.kind === 'value') return identical(a.value, b.value);
  return byStage ? a.kind === b.kind : a.kind !== 'value' && b.kind !== 'value';
}

function outcomeText(outcome: Outcome): string {
  return outcome.kind === 'value'
    ? jsonText(outcome.value)
    : `${outcome.kind}: ${JSON.stringify(outcome.message.slice(0, 160))}`;
}

/** What Calor refuses goes to Heat alone, since one refusal would spoil a batch. */
function batchesOf(trials: readonly Trial[]): Trial[][] {
  const refused = trials.filter(({ calor }) => calor.kind === 'refused');
  return [trials.filter((trial) => !refused.includes(trial)), ...refused.map((trial) => [trial])];
}

async function main(): Promise<void> {
  const { values: options, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      count: { type: 'string', default: '2000' },
      seed: { type: 'string', default: '1' },
      stages: { type: 'boolean', default: false },
    },
  });
  const [endpoint] = positionals;
  const [count = NaN, seed = NaN] = [options.count, options.seed].map(Number);
  if (!endpoint || !Number.isInteger(count) || !Number.isInteger(seed)) {
    throw new Error('The arguments are ENDPOINT [--count N] [--seed N] [--stages]');
  }
  const heat = new Heat(endpoint);
  const random = new Random(seed);
  const tally = { values: 0, errors: 0, disagreements: 0 };
  for (let done = 0; done < count; done += BATCH) {
    const version = VERSIONS[(done / BATCH) % VERSIONS.length] ?? HOT.wallaby;
    const trials = Array.from({ length: Math.min(BATCH, count - done) }, (): Trial => {
      const expression = new ExpressionWriter(random, version, random.pick([0, 4, 12])).expression(
        1 + random.below(3),
      );
      return { expression, calor: askCalor(version, expression) };
    });
    for (const batch of batchesOf(trials)) {
      const answers = await heat.ask(
        version,
        batch.map(({ expression }) => expression),
      );
      for (const [index, { expression, calor }] of batch.entries()) {
        const answer = answers[index];
        if (!answer) throw new Error('Heat gave too few answers');
        if (agree(answer, calor, options.stages)) {
          tally[calor.kind === 'value' ? 'values' : 'errors']++;
          continue;
        }
        tally.disagreements++;
        console.log(
          `${version} ${jsonText(expression)}\n  Heat:  ${outcomeText(answer)}\n  Calor: ${outcomeText(calor)}`,
        );
      }
    }
  }
  console.log(
    `${count} expressions: ${tally.values} same values, ${tally.errors} errors in both, ${tally.disagreements} disagreements`,
  );
  process.exitCode = tally.disagreements > 0 ? 1 : 0;
}

await main();
