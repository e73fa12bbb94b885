// A server that polls an object in Swift for its deployments.
import { jsonText, type Json, type Properties, type ResourceContext } from '../../../plugin.ts';
import { feedsOf, publish, writeFeed, type Feed } from '../../heat/deployments/feeds.ts';
import { hasStatus } from '../client/errors.ts';
import { closeRelay, newRelay, openRelay, relayIn, takesSwift, type Relay } from '../objects/relay.ts';
import { head, pathOf, send, SWIFT } from '../objects/store.ts';
import { tempUrl } from '../objects/temp-urls.ts';
import { once } from '../rest/job.ts';
import type { ServerJob } from './servers.ts';
import { takesDeployments, withCollector } from './user-data.ts';

const OBJECT = 'metadata';
/** On a container that the template names and a server made. It goes with the last object. */
const MADE = 'x-container-meta-made-by-calor';

function asksForSwift(properties: Properties): boolean {
  return properties.string('software_config_transport') === 'POLL_TEMP_URL';
}

function placeGiven(properties: Properties): { container?: string; object?: string } {
  if (!asksForSwift(properties) || !takesDeployments({ properties })) return {};
  const [container, object] = ['container', 'object'].map(
    (name) => properties.section('deployment_swift_data').string(name) || undefined,
  );
  return { container, object };
}

/** The object that the template names, which two servers cannot poll at once. */
export function namedObject(properties: Properties): string | undefined {
  const { container, object } = placeGiven(properties);
  return container && object && `${container}/${object}`;
}

/** With what this call has added to the state. */
export function contextOf({ context, state }: ServerJob): ResourceContext {
  return { ...context, state: state as Json };
}

function feedOf(job: ServerJob): Feed | undefined {
  const relay = relayIn(job.state as Json);
  const metadata = withCollector(contextOf(job), [], true);
  return relay && { relay, object: job.state['object'] as string, metadata };
}

async function choosePlace({ context, state }: ServerJob): Promise<void> {
  const { container, object = container ? `calor-${context.token}` : OBJECT } = placeGiven(
    context.properties,
  );
  // A name that cannot be used must not be stored, or the delete would fail too.
  if (container) pathOf(container, object);
  Object.assign(state, { relay: await newRelay(context, container), object, isShared: !!container });
}

async function makeContainer({ context, cloud, state }: ServerJob, relay: Relay): Promise<void> {
  const path = pathOf(relay.container);
  if (!state['isShared']) await openRelay(context, relay);
  else if (!(await head(cloud, path))) await send(cloud, 'PUT', path, { [MADE]: 'true' });
}

/** Before the boot, since the URL goes into the user data. */
export async function preparePolling(job: ServerJob): Promise<void> {
  const { context, state } = job;
  if (!takesDeployments(context)) return;
  await once(job, 'polling', async () => {
    if (!state['relay'] && (await takesSwift(context, asksForSwift(context.properties))))
      await choosePlace(job);
    const place = feedOf(job);
    if (!place) return;
    await makeContainer(job, place.relay);
    state['pollUrl'] = await tempUrl(context, 'GET', [place.relay.container, place.object]);
    await writeFeed(context, place, jsonText(withCollector(contextOf(job), [], true), { portable: true }));
  });
}

/** Lets deployments find the object. */
export async function recordPolling(job: ServerJob): Promise<void> {
  const feed = feedOf(job);
  if (feed) await feedsOf(job.context).change(job.id, () => feed);
}

export async function updatePolling(job: ServerJob): Promise<void> {
  if (!job.state['relay']) return;
  await recordPolling(job);
  await publish(job.context, job.id);
}

/** A server that Heat made goes on polling the object that its template names. */
export async function adoptPolling(job: ServerJob): Promise<void> {
  const { context, state } = job;
  const { container, object } = placeGiven(context.properties);
  if (!state['relay'] && container && object && (await takesSwift(context, true))) {
    const pollUrl = await tempUrl(context, 'GET', [container, object]);
    Object.assign(state, {
      relay: await newRelay(context, container),
      object,
      pollUrl,
      isShared: true,
    });
  }
  await recordPolling(job);
}

export async function endPolling(job: ServerJob): Promise<void> {
  const { cloud, state } = job;
  const feed = feedOf(job);
  if (!feed) return;
  await feedsOf(job.context).change(job.id, () => undefined);
  if (!state['isShared']) return closeRelay(job, feed.relay);
  // A container that the template names may have other objects.
  await cloud.delete(SWIFT, pathOf(feed.relay.container, feed.object));
  if (!(await head(cloud, pathOf(feed.relay.container)))?.[MADE]) return;
  await cloud.delete(SWIFT, pathOf(feed.relay.container)).catch((error: unknown) => {
    if (!hasStatus(error, 409)) throw error;
  });
}
