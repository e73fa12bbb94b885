// Containers give names to secrets that belong together.
import type { Json } from '../../../plugin.ts';
import { attribute, LIVE, STATUS } from '../rest/attributes.ts';
import type { OpenStackType } from '../rest/base-type.ts';
import { holds, isArray, isObject } from '../rest/fields.ts';
import { itemType } from '../rest/item-type.ts';
import { called, pathOf, type Data } from '../rest/items.ts';
import { SECRET, SECRET_CONTAINER } from '../rest/kinds.ts';
import { listOf, NAME, reference, REQUIRED, text, type Fields } from '../rest/schema.ts';
import { LIFECYCLE } from './secret.ts';

/** The hosts in Barbican's URLs depend on who asks. */
function withoutHosts(references: Json | undefined): Json {
  return (isArray(references) ? references : [])
    .filter(isObject)
    .map(({ name = null, secret_ref: url }) => ({ name, path: pathOf(SECRET, url as string) }));
}

function container(name: string, type: string, description: string, properties: Fields): OpenStackType {
  const shaped = ({ name: own, secrets, ...parts }: Data): Data => ({
    name: own,
    type,
    secret_refs:
      secrets ?? Object.entries(parts).map(([part, url = null]) => ({ name: part, secret_ref: url })),
  });
  return itemType({
    type: `OS::Barbican::${name}Container`,
    description: `${description} get_resource gives its URL.`,
    kind: SECRET_CONTAINER,
    mark: async (members, { cloud }) =>
      (await called(cloud, SECRET_CONTAINER, members['name'] as string)).filter(
        (one) =>
          one['type'] === type &&
          holds(withoutHosts(one['secret_refs']), withoutHosts(members['secret_refs'])),
      ),
    lifecycle: LIFECYCLE,
    properties: { name: { ...NAME, update: 'replace' }, ...properties },
    attributes: {
      status: STATUS,
      container_ref: attribute('string', 'Its URL.', { field: 'id' }),
      secret_refs: attribute('list', 'Its secrets, each as {name, secret_ref}.'),
      consumers: attribute('list', 'The services that use it.', LIVE),
    },
    body: shaped,
    madeUp: () => ({ consumers: [] }),
  });
}

function parts(descriptions: Readonly<Record<string, string>>): Fields {
  return Object.fromEntries(
    Object.entries(descriptions).map(([field, description]) => [
      `${field}_ref`,
      reference(SECRET, description, { field }),
    ]),
  );
}

const PRIVATE_KEY = { private_key: 'The private key.', private_key_passphrase: "That key's passphrase." };

export const containers: readonly OpenStackType[] = [
  container('Generic', 'generic', 'Any secrets, each with a name.', {
    secrets: listOf('Its secrets.', {
      name: text("The secret's name in it.", REQUIRED),
      ref: reference(SECRET, 'The secret.', REQUIRED, { field: 'secret_ref' }),
    }),
  }),
  container(
    'Certificate',
    'certificate',
    'A certificate with its key.',
    parts({ certificate: 'The certificate.', intermediates: 'The chain of its issuers.', ...PRIVATE_KEY }),
  ),
  container('RSA', 'rsa', 'A pair of RSA keys.', parts({ public_key: 'The public key.', ...PRIVATE_KEY })),
];
