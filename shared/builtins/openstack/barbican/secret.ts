import type { OpenStack } from '../client/client.ts';
import { hasStatus, unlessMissing } from '../client/errors.ts';
import { attribute, LIVE, STATUS } from '../rest/attributes.ts';
import { isSet, onlyWith } from '../rest/base-type.ts';
import { holds, isObject } from '../rest/fields.ts';
import { itemType } from '../rest/item-type.ts';
import { called, pathOf, type Data, type Item } from '../rest/items.ts';
import type { Job } from '../rest/job.ts';
import { SECRET } from '../rest/kinds.ts';
import type { Lifecycle } from '../rest/lifecycle.ts';
import { among, HIDDEN, integer, NAME, text, within } from '../rest/schema.ts';

const BINARY = 'application/octet-stream';

export const LIFECYCLE: Lifecycle = { field: 'status', busy: /^PENDING$/, failed: /^ERROR$/ };

async function payloadOf(cloud: OpenStack, { id, content_types: types }: Item): Promise<string | undefined> {
  const accept = isObject(types) ? types['default'] : undefined;
  if (typeof accept !== 'string') return undefined;
  const path = `${pathOf(SECRET, id)}/payload`;
  return (await cloud.request('key-manager', 'GET', path, { headers: { accept } }).catch(unlessMissing))
    ?.text;
}

/** A secret has nowhere to put a mark, and others may have its name, so only its payload tells it apart. */
async function alike(members: Data, { cloud }: Job): Promise<Item[]> {
  const { name, payload, payload_content_encoding: encoding, algorithm, bit_length: bits, mode } = members;
  const wanted =
    typeof payload === 'string' ? Buffer.from(payload, encoding ? 'base64' : 'utf8').toString() : undefined;
  const found: Item[] = [];
  for (const one of await called(cloud, SECRET, name as string)) {
    if (
      !holds(
        [one['algorithm'] ?? null, one['bit_length'] ?? null, one['mode'] ?? null],
        [algorithm ?? null, bits ?? null, mode ?? null],
      )
    )
      continue;
    const real = await payloadOf(cloud, one).catch((error: unknown) => {
      if (!hasStatus(error, 403)) throw error;
      return null;
    });
    // Barbican trims a payload that comes as text.
    if (real !== null && real?.trim() === wanted?.trim()) found.push(one);
  }
  return found;
}

export const secret = itemType({
  type: 'OS::Barbican::Secret',
  description: 'A key, a password or a certificate, which Barbican keeps. get_resource gives its URL.',
  kind: SECRET,
  mark: alike,
  lifecycle: LIFECYCLE,
  properties: {
    name: { ...NAME, update: 'replace' },
    payload: text('The secret itself.', HIDDEN),
    payload_content_type: text(
      'By default text/plain, or the other for base64.',
      among('text/plain', BINARY),
    ),
    payload_content_encoding: text('How a binary payload is written.', among('base64')),
    secret_type: text(
      'What it is.',
      among('symmetric', 'public', 'private', 'certificate', 'passphrase', 'opaque'),
      { default: 'opaque' },
    ),
    expiration: text('When Barbican stops giving it out, in the form of ISO 8601.'),
    algorithm: text('The algorithm that it is for.'),
    bit_length: integer('Its length, in bits.', within(1)),
    mode: text("That algorithm's mode."),
  },
  attributes: {
    status: STATUS,
    decrypted_payload: attribute(
      'string',
      'The secret itself. Null if it has none, or is not text.',
      LIVE,
      HIDDEN,
      {
        of: (item, cloud) =>
          cloud && payloadOf(cloud, item).then((text) => (text?.includes('\uFFFD') ? null : (text ?? null))),
      },
    ),
  },
  checks: [
    onlyWith('payload_content_type', 'payload'),
    onlyWith('payload_content_encoding', 'payload'),
    (context) => {
      const type = context.properties.string('payload_content_type');
      if (type && (type === BINARY) !== isSet(context.properties, 'payload_content_encoding'))
        context.error(
          `${BINARY} needs payload_content_encoding: base64, and text/plain takes none`,
          'payload_content_type',
        );
    },
  ],
  body: (members) =>
    members['payload'] === undefined
      ? members
      : { payload_content_type: members['payload_content_encoding'] ? BINARY : 'text/plain', ...members },
  madeUp: () => ({ payload: undefined }),
});
