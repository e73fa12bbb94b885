// A server as Nova shows it, and the waits on it.
import { existing, pathOf, type Data, type Item } from '../rest/items.ts';
import { Wait, type Job } from '../rest/job.ts';
import { SERVER } from '../rest/kinds.ts';
import { waitWhileListed, type Lifecycle } from '../rest/lifecycle.ts';
import type { ServerProperties } from './schema.ts';
import { gone } from '../client/errors.ts';

export type ServerJob = Job<ServerProperties>;

export type Server = Item & {
  readonly name: string;
  readonly status: string;
  readonly flavor: { readonly id?: string; readonly original_name?: string };
  /** Empty text if it boots from a volume. */
  readonly image: { readonly id: string } | '';
  readonly metadata: Data;
  readonly addresses: Readonly<Record<string, readonly Data[]>>;
  readonly fault?: { readonly message: string; readonly code: number };
};

function faultOf({ fault }: Server): string {
  return fault ? `${fault.message} (code ${fault.code})` : 'Nova gives no reason';
}

export const LIFECYCLE: Lifecycle = {
  field: 'status',
  busy: /^BUILD$/,
  failed: /^ERROR$/,
  isCostlyToShow: true,
  fault: (item) => faultOf(item as Server),
};

/** Gives the server once Nova has nothing under way on it. */
export async function idleServer(job: Job<unknown>, { mayHaveFailed = false } = {}): Promise<Server> {
  const { cloud, id, context, notes } = job;
  if (context.progress !== undefined && !job.previous && !notes['isBuilt'])
    await waitWhileListed(job, SERVER, id, { status: 'BUILD' }, 'The server is in the status BUILD');
  const server = await existing<Server>(cloud, SERVER, id);
  const { status, 'OS-EXT-STS:task_state': task } = server;
  notes['isBuilt'] = status !== 'BUILD';
  if (status.endsWith('DELETED')) throw gone(SERVER.noun, id);
  if (status === 'ERROR' && !task && !mayHaveFailed)
    throw new Error(`The server is in the status ERROR: ${faultOf(server)}`);
  if (task || /^(?:BUILD|REBUILD|RESIZE|REVERT_RESIZE|MIGRATING|(?:HARD_)?REBOOT|PASSWORD)$/.test(status))
    throw new Wait(`The server is in the status ${status}`);
  return server;
}

export function act<T = unknown>(
  { cloud, id }: Job<unknown>,
  name: string,
  details: object | null = null,
  version?: string,
): Promise<T> {
  return cloud.call<T>('compute', 'POST', `${pathOf(SERVER, id)}/action`, {
    body: { [name]: details },
    version,
  });
}

export function imageOf({ image }: Server): string | undefined {
  return image ? image.id : undefined;
}
