// A volume as Cinder shows it, and the waits on it.
import type { OpenStack } from '../client/client.ts';
import { pathOf, type Data, type Item } from '../rest/items.ts';
import { VOLUME } from '../rest/kinds.ts';
import type { Lifecycle } from '../rest/lifecycle.ts';

export type Volume = Item & {
  readonly status: string;
  readonly size: number;
  readonly metadata: Data;
  readonly attachments: readonly { readonly server_id: string }[];
};

/** Cinder keeps the reason for a failure apart from the volume. */
export async function lastMessage({ id }: Item, cloud: OpenStack): Promise<string | undefined> {
  if (!(await cloud.supports('volume', '3.5'))) return undefined;
  const [last] = await cloud.list<{ user_message: string }>('volume', '/messages', 'messages', {
    resource_uuid: id,
  });
  return last?.user_message;
}

export const LIFECYCLE: Lifecycle = {
  field: 'status',
  busy: /^(?:creating|downloading|restoring-backup|backing-up|extending|retyping|uploading|reserved|attaching|detaching|maintenance)$/,
  failed: /^error/,
  fault: lastMessage,
};

export function act(cloud: OpenStack, id: string, name: string, details: object): Promise<unknown> {
  return cloud.call('volume', 'POST', `${pathOf(VOLUME, id)}/action`, { body: { [name]: details } });
}
