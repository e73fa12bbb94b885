import type { Member } from '../../definition/resource-plugin.ts';
import { memberDefinition } from '../../check/child.ts';
import type { StoredStack } from './live-stack.ts';

/** A nested stack's resources as its parent's plugin sees them. */
export async function membersOf(child: StoredStack | undefined): Promise<Member[]> {
  if (!child) return [];
  const [names, records] = await Promise.all([child.wantedNames(), child.records()]);
  return names.map((name) => {
    const {
      action = 'INIT',
      status = 'COMPLETE',
      referenceId,
      physicalId,
      createdAt,
      unhealthy,
    } = records.get(name)?.current ?? {};
    return {
      name,
      definition: memberDefinition(child.definition.resourceDefinition(name)),
      action,
      status,
      isMendable: referenceId !== undefined && !unhealthy && action !== 'DELETE',
      referenceId: referenceId && 'value' in referenceId ? referenceId.value : null,
      physicalId,
      createdAt,
    };
  });
}

/** Those that it no longer wants, but that are still whole. */
export async function sparesOf(child: StoredStack | undefined): Promise<string[]> {
  if (!child) return [];
  const wanted = new Set(await child.wantedNames());
  return [...(await child.records()).values()].flatMap(({ name, current }) =>
    !wanted.has(name) && current?.status === 'COMPLETE' && current.action !== 'DELETE' ? name : [],
  );
}
