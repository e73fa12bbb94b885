import type { Command } from 'commander';
import { messageOf } from '../../shared/values/diagnostics.ts';
import { counted, durationText } from '../common/format.ts';
import type { Session, WithSession } from '../common/session.ts';
import { print } from '../common/terminal.ts';

async function doctor(session: Session): Promise<void> {
  const { endpoint, json } = session.options;
  if (!endpoint) throw new Error('"calor doctor" needs --endpoint, with the URL of a deployment');
  const { Doctor } = await import('../doctor/checks.ts');
  const checks = new Doctor(session).checks();
  const results = [];
  for (const [title, check] of checks) {
    const start = Date.now();
    const { status, detail } = await check().then(
      (skipped) => ({ status: skipped ? 'skipped' : 'ok', detail: skipped || undefined }),
      (error: unknown) => ({ status: 'failed', detail: messageOf(error) }),
    );
    session.signal.throwIfAborted();
    const milliseconds = Date.now() - start;
    results.push({ check: title, status, milliseconds, detail });
    if (!json)
      print([`${status.padEnd(7)}  ${title} (${durationText(milliseconds)})${detail ? `: ${detail}` : ''}`]);
  }
  session.report(results, []);
  const failures = results.filter(({ status }) => status === 'failed').length;
  if (failures > 0) throw new Error(`${counted(failures, 'check')} failed`);
}

export function addDoctor(program: Command, withSession: WithSession): void {
  program
    .command('doctor')
    .description('run a small stack through a deployment: API, signal, large bodies, upload and delete')
    .action(withSession(doctor));
}
