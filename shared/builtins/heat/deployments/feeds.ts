// The object in Swift that a server polls, in place of a document on this host.
import {
  jsonText,
  type Collection,
  type Collections,
  type ResourceContext,
  type ValueMap,
} from '../../../plugin.ts';
import { cloudOf, type Relay } from '../../openstack/objects/relay.ts';
import { pathOf, send } from '../../openstack/objects/store.ts';
import { deployedConfigs } from './records.ts';

export interface Feed {
  readonly relay: Relay;
  readonly object: string;
  /** All of the document but its deployments. */
  readonly metadata: ValueMap;
}

/** By the server's ID. */
export function feedsOf(project: Collections): Collection<Feed> {
  return project.collection('calor server feeds');
}

export async function writeFeed(
  context: ResourceContext,
  { relay, object }: Feed,
  text: string,
): Promise<void> {
  const cloud = await cloudOf(context, relay);
  await send(cloud, 'PUT', pathOf(relay.container, object), { 'content-type': 'application/json' }, text);
}

/** Brings the object of a server that has one up to date. */
export async function publish(context: ResourceContext, serverId: string): Promise<void> {
  // Another step may be writing too, so each looks again afterwards, and the last write is of the latest.
  for (let written: string | undefined; ;) {
    const feed = await feedsOf(context).get(serverId);
    if (!feed) return;
    const deployments = await deployedConfigs(context, serverId, true);
    const text = jsonText(new Map([...feed.metadata, ['deployments', deployments]]), { portable: true });
    if (text === written) return;
    await writeFeed(context, feed, text);
    written = text;
  }
}
