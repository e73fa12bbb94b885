// A check looks only at what the template has, so it would miss what a failed update added. An update therefore notes
// the keys of `metadata` that it sets, until it has ended.
import type { Json } from '../../../plugin.ts';
import type { Data } from './items.ts';
import { changed, type Job } from './job.ts';

type WithMetadata = Job<{ readonly metadata?: Json | Data }>;

/** In place of the value, which may be a secret that the template no longer tells of. */
export const LEFT = 'left by an update that failed';

function notedKeys({ state }: WithMetadata): readonly string[] {
  return (state['unfinishedKeys'] ?? []) as readonly string[];
}

export function noteKeys(job: WithMetadata): void {
  if (changed(job, 'metadata'))
    job.state['unfinishedKeys'] = [
      ...new Set([...notedKeys(job), ...Object.keys(job.wanted.metadata ?? {})]),
    ];
}

export function forgetKeys({ state }: WithMetadata): void {
  state['unfinishedKeys'] = undefined;
}

export function reportLeftKeys(job: WithMetadata, real: Data): void {
  const wanted = (job.wanted.metadata ?? {}) as Data;
  const left = notedKeys(job).filter((key) => Object.hasOwn(real, key) && !Object.hasOwn(wanted, key));
  if (left.length === 0) return forgetKeys(job);
  const seen = (job.drift['metadata'] ?? wanted) as Data;
  job.drift['metadata'] = { ...seen, ...Object.fromEntries(left.map((key) => [key, LEFT])) };
}
