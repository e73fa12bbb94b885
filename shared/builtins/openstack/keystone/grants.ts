// A grant is a role on a project or a domain, or a place in a group. It is only a path in Keystone, which does not
// say who made it. So Calor records which resources hold each, and takes back only those that it made itself, when
// the last holder lets go.
import type { Collection } from '../../../plugin.ts';
import { unlessMissing } from '../client/errors.ts';
import { Wait, type Job } from '../rest/job.ts';

function holdersOf({ context }: Job<unknown>): Collection<readonly string[]> {
  return context.collection('calor openstack grants');
}

function holderOf({ state, context }: Job<unknown>): string {
  return (state['holder'] ??= context.token) as string;
}

export async function isGranted({ cloud }: Job<unknown>, path: string): Promise<boolean> {
  return (await cloud.request('identity', 'HEAD', path).catch(unlessMissing)) !== undefined;
}

async function hold(job: Job<unknown>, path: string, isOwn: boolean): Promise<void> {
  await holdersOf(job).change(path, (holders) =>
    holders || isOwn ? [...new Set([...(holders ?? []), holderOf(job)])] : undefined,
  );
}

/** An empty list of holders stays until Keystone has taken the grant back, for a call after a crash to find. */
async function release(job: Job<unknown>, path: string): Promise<void> {
  const records = holdersOf(job);
  await records.change(path, (holders) => holders?.filter((holder) => holder !== holderOf(job)));
  if ((await records.get(path))?.length !== 0) return;
  await job.cloud.delete('identity', path);
  await records.change(path, (holders) => (holders?.length ? holders : undefined));
}

/** Has the resource hold exactly these. It may be repeated. */
export async function setGrants(job: Job<unknown>, paths: readonly string[]): Promise<void> {
  const held = (job.state['grants'] ?? []) as readonly string[];
  if (paths.some((path) => !held.includes(path))) {
    // They are saved before they are made, so that a delete finds them whatever happens.
    Object.assign(job.state, { holder: holderOf(job), grants: [...new Set([...held, ...paths])] });
    throw new Wait(undefined, 0);
  }
  for (const path of paths) {
    const isNew = !(await isGranted(job, path));
    await hold(job, path, isNew);
    if (isNew) await job.cloud.request('identity', 'PUT', path);
  }
  for (const path of held) if (!paths.includes(path)) await release(job, path);
  job.state['grants'] = paths;
}

export async function adoptGrants(job: Job<unknown>, paths: readonly string[]): Promise<void> {
  for (const path of paths) await hold(job, path, true);
  job.state['grants'] = paths;
}
