import type { Instance } from '../../state/resource.ts';
import { LiveStack, StoredStack } from '../live/live-stack.ts';
import { instancesOf } from '../runtime/resource-records.ts';

export interface Existing {
  readonly live: LiveStack;
  readonly path: readonly string[];
  readonly instance: Instance;
}

/** Every instance in the tree as it is now, but for those with these keys and what is in them. */
export async function existingIn(
  live: LiveStack,
  except: ReadonlySet<string>,
  parents: readonly string[] = [],
): Promise<Existing[]> {
  const found: Existing[] = [];
  for (const record of (await live.records()).values()) {
    for (const instance of instancesOf(record).filter(({ key }) => !except.has(key))) {
      const path = [...parents, record.name];
      const child = await live.child(instance);
      found.push({ live, path, instance }, ...(child ? await existingIn(child, except, path) : []));
    }
  }
  return found;
}

/** Changes when an action begins or ends anywhere in the tree. */
export async function progressOf(live: StoredStack): Promise<string> {
  const states = (await existingIn(live, new Set())).map(({ instance: { key, action, status, pending } }) =>
    [key, action, status, pending?.token].join(),
  );
  return live.data.blobs.token(`progress of ${states.sort().join(' ')}`);
}
