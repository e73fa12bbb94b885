// URLs of Swift that need no credentials.
import { createHmac } from 'node:crypto';
import type { ResourceContext } from '../../../plugin.ts';
import type { OpenStack } from '../client/client.ts';
import { ApiError, hasStatus } from '../client/errors.ts';
import { head, pathOf, send, SWIFT } from './store.ts';

const KEY = 'x-account-meta-temp-url-key';
/** Other tools and templates set the first, which would end the URLs that a key there had signed. */
const SECOND_KEY = `${KEY}-2`;
const KEY_BYTES = 32;
/** A URL ends with its container, and a server may poll for years. This is the last second that every cloud takes. */
const EXPIRES = 2 ** 31 - 1;
const REMEMBERED_SECONDS = 60;

interface Capabilities {
  readonly swift?: object;
  readonly tempurl?: { readonly allowed_digests?: readonly string[] };
}

/** A cloud need not say what it can do. */
async function capabilitiesOf(cloud: OpenStack): Promise<Capabilities | null> {
  return cloud.call<Capabilities | null>(SWIFT, 'GET', '/../../info').catch((error: unknown) => {
    if (!(error instanceof ApiError) || error.retryable) throw error;
    return null;
  });
}

async function mayUseAccount(cloud: OpenStack): Promise<boolean> {
  try {
    await head(cloud, '');
    return true;
  } catch (error) {
    if (!hasStatus(error, 401, 403)) throw error;
    return false;
  }
}

/** What to sign with; nothing if this user cannot have temporary URLs. */
function digestOf(cloud: OpenStack): Promise<string | undefined> {
  return cloud.remember('temp URL digest', REMEMBERED_SECONDS, async () => {
    if (!(await cloud.has(SWIFT)) || !(await mayUseAccount(cloud))) return undefined;
    const { swift, tempurl } = (await capabilitiesOf(cloud)) ?? {};
    if (!swift) return 'sha256';
    // One that lists none is Ceph, or is older than the choice.
    const allowed = tempurl ? (tempurl.allowed_digests ?? ['sha1']) : [];
    return ['sha256', 'sha1'].find((digest) => allowed.includes(digest));
  });
}

export async function hasTempUrls(cloud: OpenStack): Promise<boolean> {
  return (await digestOf(cloud)) !== undefined;
}

async function presentKey(cloud: OpenStack): Promise<string | undefined> {
  const headers = await head(cloud, '', { 'x-newest': 'true' });
  return headers?.[KEY] || headers?.[SECOND_KEY] || undefined;
}

/** The account's, since Ceph has none for a container. One is set only if there is none. */
async function keyOf(context: ResourceContext): Promise<string> {
  const cloud = context.openstack;
  const known = await presentKey(cloud);
  if (known) return known;
  // Swift has no conditional write, so steps that get here together first agree on the key.
  const [proposals, account] = [
    context.collection<string>('calor temp url keys'),
    await cloud.endpoint(SWIFT),
  ];
  const own = Buffer.from(context.random(KEY_BYTES)).toString('hex');
  const agreed = (await proposals.change(account, (first) => first ?? own)) ?? own;
  const late = await presentKey(cloud);
  if (!late) await send(cloud, 'POST', '', { [SECOND_KEY]: agreed });
  await proposals.change(account, (one) => (one === agreed ? undefined : one));
  return late ?? agreed;
}

/** With `isPrefix`, any text may be added to the end of its path. */
export async function tempUrl(
  context: ResourceContext,
  method: 'GET' | 'PUT',
  [container, object]: readonly [string, string],
  { isPrefix = false } = {},
): Promise<string> {
  const cloud = context.openstack;
  const digest = await digestOf(cloud);
  if (!digest) throw new Error('The cloud has no Swift with temporary URLs that this user may use');
  const key = await cloud.remember('temp URL key', 0, () => keyOf(context));
  const account = await cloud.endpoint(SWIFT);
  // Swift is not told what a proxy puts before the version.
  const root = decodeURIComponent(new URL(account).pathname).replace(/^.*?(?=\/v1(?:\/|$))/, '');
  const signed = `${method}\n${EXPIRES}\n${isPrefix ? 'prefix:' : ''}${root}/${container}/${object}`;
  const query = new URLSearchParams({
    temp_url_sig: createHmac(digest, key).update(signed).digest('hex'),
    temp_url_expires: String(EXPIRES),
    ...(isPrefix && { temp_url_prefix: object }),
  });
  return `${account}${pathOf(container, object)}?${query.toString()}`;
}
