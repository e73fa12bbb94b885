// A resource's own URL: whose it is, and what is served under it.
import { isNested } from '../../definition/resource-plugin.ts';
import type { Instance } from '../../state/resource.ts';
import { isSameToken } from '../../values/tokens.ts';
import type { Host } from '../runtime/host.ts';
import { resourceContext, withinTime } from '../live/contexts.ts';
import { StoredStack } from '../live/live-stack.ts';
import { Refusal } from '../../protocol/refusal.ts';
import { instancesOf } from '../runtime/resource-records.ts';

export type ResourceUrl = Readonly<Record<'stackId' | 'resource' | 'token', string>>;
export type DocumentAddress = ResourceUrl & { readonly document: string };

/** A replaced instance counts until it is deleted, since its server is still running. */
export async function ownerOfUrl(
  host: Host,
  { stackId, resource, token }: ResourceUrl,
): Promise<{ live?: StoredStack; instance?: Instance }> {
  const isWellFormed = /^[\da-f-]{36}$/.test(stackId) && resource !== '' && resource.length <= 255;
  const stack = isWellFormed ? await host.store.stack(stackId) : undefined;
  const live = stack && (await StoredStack.open(host, stack));
  const record = await live?.record(resource);
  const instance = record && instancesOf(record).find(({ signalToken }) => isSameToken(signalToken, token));
  return { live, instance };
}

export async function serveDocument(host: Host, address: DocumentAddress): Promise<string> {
  const { live, instance } = await ownerOfUrl(host, address);
  const plugin = instance && live?.pluginOf(instance);
  if (live && instance && plugin && !isNested(plugin)) {
    const text = await withinTime(live, () =>
      plugin.serve?.(resourceContext(live, address.resource, instance), address.document),
    );
    if (text !== undefined) return text;
  }
  throw new Refusal('not-found', 'This URL belongs to no resource');
}
