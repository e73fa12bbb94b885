// A container through which a server and Calor talk when neither can call the other.
import {
  flagOf,
  messageOf,
  type ActionContext,
  type Outcome,
  type ResourceContext,
  type StackDefinition,
} from '../../../plugin.ts';
import { stored } from '../../common/types/actions.ts';
import type { OpenStack } from '../client/client.ts';
import { ApiError, hasStatus, unlessMissing } from '../client/errors.ts';
import { action, once, type Job } from '../rest/job.ts';
import { pathOf, purge, send } from './store.ts';
import { hasTempUrls } from './temp-urls.ts';

/** A resource that has one keeps it in its state, as `relay`. */
export type Relay = { readonly container: string; readonly project: string; readonly region: string };

/** The parameter default that the AWS mapping's environment sets. */
const MAPPED = 'openstack_on_aws';
const VERSIONS = 'x-versions-location';
const OUTAGE_POLL_SECONDS = 10;

export function isOnOpenStack({ location, environment }: StackDefinition): boolean {
  return (
    !location.simulated && !!location.clouds?.has('openstack') && !environment.parameterDefaults.has(MAPPED)
  );
}

/** Swift is used where the template asks for it, and where nothing else could work. */
export async function takesSwift(context: ResourceContext, isAskedFor: boolean): Promise<boolean> {
  const isWanted = isAskedFor || context.isHostReachable === false;
  return isWanted && isOnOpenStack(context.stack) && hasTempUrls(context.openstack);
}

export function relayIn(state: ResourceContext['state']): Relay | undefined {
  return stored<{ relay: Relay }>(state).relay;
}

export async function newRelay(
  { openstack, token }: ActionContext,
  container = `calor-${token}`,
): Promise<Relay> {
  return { container, project: (await openstack.identity()).project.id, region: openstack.region };
}

/** Throws for another project, where the container would seem to be gone. */
export async function cloudOf({ openstack }: ResourceContext, relay: Relay): Promise<OpenStack> {
  const { project } = await openstack.identity();
  if (project.id !== relay.project || openstack.region !== relay.region)
    throw new Error(
      `Its container is in the project ${relay.project} in ${relay.region}, and these credentials are of ${project.id} in ${openstack.region}`,
    );
  return openstack;
}

/** A signal keeps in Swift, so an outage or a limit on the rate only prolongs the wait for it. Throws anything else. */
export function pauseFor(error: unknown): { seconds: number; reason: string } {
  if (flagOf(error, 'retryable') !== true && !hasStatus(error, 498)) throw error;
  const asked = error instanceof ApiError ? error.retryAfter : undefined;
  return { seconds: asked || OUTAGE_POLL_SECONDS, reason: `Trying again: ${messageOf(error)}` };
}

/** With `keepsVersions`, an object that is overwritten stays under another name, if the cloud allows that. */
export async function openRelay(
  context: ResourceContext,
  relay: Relay,
  { keepsVersions = false } = {},
): Promise<void> {
  const [cloud, path] = [await cloudOf(context, relay), pathOf(relay.container)];
  await send(cloud, 'PUT', path);
  if (keepsVersions) await setVersions(cloud, relay, relay.container);
}

async function setVersions(cloud: OpenStack, { container }: Relay, location: string): Promise<void> {
  await send(cloud, 'POST', pathOf(container), { [VERSIONS]: location }).catch((error: unknown) => {
    if (!hasStatus(error, 400, 412)) throw error;
  });
}

export async function closeRelay(
  job: Job<unknown>,
  relay: Relay,
  { keepsVersions = false } = {},
): Promise<void> {
  const cloud = await cloudOf(job.context, relay);
  // Otherwise each delete would bring back the version before.
  if (keepsVersions) await once(job, 'unversioned', () => setVersions(cloud, relay, '').catch(unlessMissing));
  await purge(job, relay.container);
}

/** The delete of a resource that may have one. */
export async function deleteRelay(
  context: ActionContext,
  options?: { keepsVersions: boolean },
): Promise<Outcome> {
  const relay = relayIn(context.state);
  return relay ? action({}, (job) => closeRelay(job, relay, options))(context) : { done: true };
}
