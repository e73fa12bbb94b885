// The peak resident set of whole commands on 10,000 resources.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { CALOR } from './command.ts';
import { inScratch } from './embedded.ts';
import { SHAPES } from './shapes.ts';

const ROUNDS = 3;
const REPORTER = `process.on('exit', () => require('node:fs').writeFileSync('peak', String(process.resourceUsage().maxRSS)));`;

const COMMANDS = {
  create: ['up', 's', 'top.yaml'],
  update: ['up', 's', 'top.yaml', '-P', 'word=b'],
  delete: ['down', 's'],
};

function peakMegabytes(folder: string, args: readonly string[]): number {
  const command = ['--require', './reporter.cjs', resolve(CALOR), ...args, '--yes'];
  execFileSync(process.execPath, command, { cwd: folder, stdio: 'pipe', maxBuffer: Infinity });
  return Math.round(Number(readFileSync(join(folder, 'peak'), 'utf8')) / 1024);
}

export async function memory(): Promise<void> {
  for (const name of ['wide, of words', 'fan-in', 'group, of words'] as const) {
    const { template, files } = SHAPES[name](10_000);
    const peaks = Object.entries(COMMANDS).map(([action, args]) => ({ action, args, seen: [] as number[] }));
    await inScratch(async (folder) => {
      for (const [file, text] of Object.entries({ ...files, 'top.yaml': template, 'reporter.cjs': REPORTER }))
        writeFileSync(join(folder, file), text);
      for (let round = 0; round < ROUNDS; round++)
        for (const { args, seen } of peaks)
          seen.push(peakMegabytes(folder, [...args, '--home', `home${round}`]));
    });
    console.log(`${name}: ${peaks.map(({ action, seen }) => `${action} ${seen.join(', ')} MB`).join('; ')}`);
  }
}
