// A deployment whose server replies with an object in Swift. Each run has an object of its own.
import type { ActionContext, ValueMap } from '../../../plugin.ts';
import { bodyOf } from '../../common/waiting/inbox.ts';
import { SIGNALS_SIZE } from '../../common/waiting/signals.ts';
import {
  cloudOf,
  isOnOpenStack,
  newRelay,
  openRelay,
  relayIn,
  takesSwift,
  type Relay,
} from '../../openstack/objects/relay.ts';
import { head, pathOf, send, SWIFT } from '../../openstack/objects/store.ts';
import { tempUrl } from '../../openstack/objects/temp-urls.ts';
import { feedsOf } from './feeds.ts';
import { deploymentsOf, type Deployment } from './records.ts';
import { recordReply } from './replies.ts';

/** Throws if the server would never hear of the deployment. */
export async function checkDeliverable(context: ActionContext): Promise<void> {
  if (context.isHostReachable !== false || !isOnOpenStack(context.stack)) return;
  const serverId = context.properties.string('server') ?? '';
  if (!(await feedsOf(context).get(serverId)))
    throw new Error(
      `The server ${serverId} does not poll Swift, and cannot reach this host. Make it anew with user_data_format: SOFTWARE_CONFIG, or use a host with a public URL`,
    );
}

/** One that has run with this host's URL keeps to that for as long as it can be reached. */
export async function relayFor(context: ActionContext, isFirstRun: boolean): Promise<Relay | undefined> {
  const [known, transport] = [relayIn(context.state), context.properties.string('signal_transport')];
  if (known || transport === 'NO_SIGNAL') return known;
  const usesSwift = await takesSwift(context, isFirstRun && transport === 'TEMP_URL_SIGNAL');
  return usesSwift ? newRelay(context) : undefined;
}

export async function replyUrl(context: ActionContext, relay: Relay): Promise<string> {
  await openRelay(context, relay);
  return tempUrl(context, 'PUT', [relay.container, context.token]);
}

async function replyAt(context: ActionContext, path: string): Promise<ValueMap | undefined> {
  const found = await head(context.openstack, path);
  if (Number(found?.['content-length']) > SIGNALS_SIZE)
    throw new Error(`Its server's reply is past the limit of ${SIGNALS_SIZE} bytes`);
  return found && bodyOf((await send(context.openstack, 'GET', path)).text);
}

/** The deployment, with the reply if that has come. */
export async function fetchReply(
  context: ActionContext,
  relay: Relay,
  deployment: Deployment,
): Promise<Deployment> {
  if (deployment.status !== 'IN_PROGRESS') return deployment;
  const [cloud, path] = [await cloudOf(context, relay), pathOf(relay.container, context.token)];
  const reply = await replyAt(context, path);
  if (!reply) return deployment;
  await recordReply(context, deployment, reply, context.now);
  await cloud.delete(SWIFT, path);
  return (await deploymentsOf(context).get(deployment.id)) ?? deployment;
}
