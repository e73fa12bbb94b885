// A handle's container in Swift, where each signal is an object.
import {
  messageOf,
  parseJson,
  type ActionContext,
  type Json,
  type Outcome,
  type ResourceContext,
  type ValueMap,
} from '../../../plugin.ts';
import { unlessMissing } from '../../openstack/client/errors.ts';
import { cloudOf, deleteRelay, newRelay, openRelay, type Relay } from '../../openstack/objects/relay.ts';
import { listing, pathOf, send, type Listed } from '../../openstack/objects/store.ts';
import { tempUrl } from '../../openstack/objects/temp-urls.ts';
import { action } from '../../openstack/rest/job.ts';
import { stored } from '../types/actions.ts';
import { recordSignal, signalBody, signalsIn, SIGNALS_SIZE, type Signal } from './signals.ts';

const OBJECT = 'signal';
/** As many as one call of an action fetches. */
const BATCH = 100;
/** The name of an overwritten version ends with the time that it was written. */
const VERSION = /^[\da-f]{3}signal.*\/(\d{10})\.(\d+)[^/]*$/;

/** An object that has been fetched. */
export type Arrival = { readonly key: string; readonly at: number; readonly text: string };

/** `anyName` is for every object whose name begins with that of `endpoint`. */
type Urls = { readonly endpoint: string; readonly anyName?: string };

export const openInbox: (context: ActionContext) => Promise<Outcome> = action({}, async (job) => {
  const { context, state } = job;
  const relay = (state['relay'] ??= await newRelay(context)) as Relay;
  job.id = context.token;
  await openRelay(context, relay, { keepsVersions: true });
  const where = [relay.container, OBJECT] as const;
  const [endpoint, anyName] = await Promise.all(
    [false, true].map((isPrefix) => tempUrl(context, 'PUT', where, { isPrefix })),
  );
  Object.assign(state, { endpoint, anyName });
});

export function closeInbox(context: ActionContext): Promise<Outcome> {
  return deleteRelay(context, { keepsVersions: true });
}

export function inboxUrl(state: Json | undefined): string | undefined {
  return stored<Urls>(state).endpoint;
}

export function singleQuoted(text: string): string {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

/** Each run writes an object of its own: not every cloud keeps versions, and those that do can lose one in a race. */
export function inboxCommand(state: Json | undefined): string | undefined {
  const { endpoint, anyName } = stored<Urls>(state);
  const word = anyName
    ? singleQuoted(anyName).replace('?', () => `'$(mktemp)'?`)
    : endpoint && singleQuoted(endpoint);
  // With no data at all curl sends no length, and Swift answers 411.
  return word && `curl -i -X PUT --data-binary '' ${word}`;
}

/** In microseconds. */
function writtenAt({ name, last_modified: time }: Listed): number {
  const [whole, fraction = ''] = time.replace('Z', '').split('.');
  const [, seconds = Date.parse(`${whole}Z`) / 1000, digits = fraction] = VERSION.exec(name) ?? [];
  return Number(seconds) * 1e6 + Number(digits.padEnd(6, '0').slice(0, 6));
}

/** Ceph lists no finer time than this. */
function millisecondOf(object: Listed): number {
  return Math.floor(writtenAt(object) / 1000);
}

/** The same for an object and for the version that it becomes. */
function keyOf(object: Listed): string {
  const name = VERSION.test(object.name) ? object.name.slice(3, object.name.lastIndexOf('/')) : object.name;
  return `${name} ${millisecondOf(object)} ${object.hash}`;
}

/** Adds the objects that have come since. `hasMore` if there were too many for one call. */
export async function fetchArrivals(
  context: ResourceContext,
  relay: Relay,
  known: readonly Arrival[],
): Promise<{ arrivals: readonly Arrival[]; hasMore: boolean }> {
  const cloud = await cloudOf(context, relay);
  const listed = new Map((await listing(cloud, relay.container)).map((object) => [keyOf(object), object]));
  for (const { key } of known) listed.delete(key);
  const fresh = [...listed.values()].sort((a, b) => writtenAt(a) - writtenAt(b));
  const sizes = [...known.map(({ text }) => text.length), ...fresh.map(({ bytes }) => bytes)];
  if (sizes.reduce((sum, size) => sum + size, 0) > SIGNALS_SIZE)
    throw new Error(`Its handle's signals are past the limit of ${SIGNALS_SIZE} characters`);
  const fetch = async (object: Listed): Promise<Arrival[]> => {
    const reply = await send(cloud, 'GET', pathOf(relay.container, object.name)).catch(unlessMissing);
    // One that has been overwritten since will be in the next listing.
    if (!reply?.headers['etag']?.includes(object.hash)) return [];
    return [{ key: keyOf(object), at: Math.min(millisecondOf(object), context.now), text: reply.text }];
  };
  const fetched = (await Promise.all(fresh.slice(0, BATCH).map(fetch))).flat();
  return { arrivals: [...known, ...fetched], hasMore: fresh.length > BATCH && fetched.length > 0 };
}

/** Throws a message that quotes none of the text, which may hold a password. */
export function bodyOf(text: string): ValueMap {
  try {
    return signalBody(text.trim() === '' ? null : parseJson(text));
  } catch {
    throw new Error('A signal must be a JSON object');
  }
}

/** Those that the handle itself received, and then the arrivals. Swift refuses nothing, so a malformed one is a failure. */
export function signalsWith(handle: Json | undefined, arrivals: readonly Arrival[]): readonly Signal[] {
  let state = handle;
  for (const { at: now, text } of arrivals) {
    try {
      // Some releases of curl put this between the command's own empty data and the script's.
      state = recordSignal({ state, now }, bodyOf(text.replace(/^&/, ''))).state;
    } catch (error) {
      const failure = new Map(Object.entries({ status: 'FAILURE', reason: messageOf(error) }));
      state = recordSignal({ state, now }, failure).state;
    }
  }
  return signalsIn(state);
}
