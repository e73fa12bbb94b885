// What a resource serves under its own URL.
import { isNested } from '../../definition/resource-plugin.ts';
import { isSameToken } from '../../values/tokens.ts';
import type { Host } from '../runtime/host.ts';
import { resourceContext, withinTime } from '../live/contexts.ts';
import { StoredStack } from '../live/live-stack.ts';
import { Refusal } from '../../protocol/refusal.ts';
import { instancesOf } from '../runtime/resource-records.ts';

export interface DocumentAddress {
  readonly stackId: string;
  readonly resource: string;
  readonly token: string;
  readonly document: string;
}

/** A replaced instance is served until it is deleted, since its server is still running. */
export async function serveDocument(host: Host, address: DocumentAddress): Promise<string> {
  const { stackId, resource, token, document } = address;
  const isWellFormed = /^[\da-f-]{36}$/.test(stackId) && resource !== '' && resource.length <= 255;
  const stack = isWellFormed ? await host.store.stack(stackId) : undefined;
  const live = stack && (await StoredStack.open(host, stack));
  const record = await live?.record(resource);
  const instance = record && instancesOf(record).find(({ signalToken }) => isSameToken(signalToken, token));
  const plugin = instance && live?.pluginOf(instance);
  if (live && instance && plugin && !isNested(plugin)) {
    const text = await withinTime(live, () =>
      plugin.serve?.(resourceContext(live, resource, instance), document),
    );
    if (text !== undefined) return text;
  }
  throw new Refusal('not-found', 'This URL belongs to no resource');
}
