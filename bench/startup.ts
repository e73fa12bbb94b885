// The `calor` command as a whole process, on the example.
import { join } from 'node:path';
import { CALOR, ENVIRONMENT, medianSeconds, TEMPLATE } from './command.ts';
import { inScratch } from './embedded.ts';

const RUNS = 15;
const EXAMPLE = [TEMPLATE, '-e', ENVIRONMENT];

function timeNode(argsOf: (run: number) => readonly string[]): number {
  return medianSeconds(RUNS, process.execPath, argsOf);
}

function coldUpSeconds(): Promise<number> {
  return inScratch((folder) =>
    timeNode((run) => [CALOR, 'up', 'demo', ...EXAMPLE, '--home', join(folder, String(run))]),
  );
}

export async function startup(): Promise<void> {
  const bare = timeNode(() => ['-e', '0']);
  const validate = timeNode(() => [CALOR, 'validate', ...EXAMPLE]);
  console.log(
    `calor validate: ${validate.toFixed(3)} s, ${(validate / bare).toFixed(1)}x node -e 0 (${bare.toFixed(3)} s)`,
  );
  console.log(`calor up from cold: ${(await coldUpSeconds()).toFixed(2)} s`);
}
