import { fromJs } from '../../../plugin.ts';
import { attribute } from '../rest/attributes.ts';
import { baseType, type OpenStackType } from '../rest/base-type.ts';
import { segment, type OpenStack, type Query } from '../client/client.ts';
import { gone, unlessMissing } from '../client/errors.ts';
import { idOf, type Data } from '../rest/items.ts';
import { action, noted, type Job } from '../rest/job.ts';
import { KEY_PAIR, USER } from '../rest/kinds.ts';
import { makeOnce } from '../rest/marks.ts';
import { among, flag, reference, REQUIRED, text, type Fields } from '../rest/schema.ts';
import { newRsaKey } from './rsa-key.ts';

interface Properties {
  readonly name: string;
  readonly public_key?: string;
  readonly save_private_key?: boolean;
  readonly type?: string;
  readonly user?: string;
}

const PROPERTIES: Fields = {
  name: text("Its name, which none of the user's other key pairs may have.", REQUIRED, {
    constraints: [{ kind: 'length', min: 1n, max: 255n }],
  }),
  public_key: text('The public half. By default a new RSA key is made.'),
  save_private_key: flag('Whether the private half of a new key is kept, as an attribute.', {
    default: false,
  }),
  type: text('The kind of key.', among('ssh', 'x509')),
  user: reference(USER, 'Whose it is. Only an administrator can name another user.'),
};

/** A key pair belongs to a user, and whoever works on the stack next may be another. */
async function ownerOf({ cloud, wanted, state }: Job<Properties>): Promise<Query> {
  const { user } = await cloud.identity();
  const owner = (state['user'] ??=
    wanted.user === undefined ? user.id : await idOf(cloud, USER, wanted.user)) as string;
  return owner === user.id ? {} : { user_id: owner };
}

async function lookUp(cloud: OpenStack, name: string, query: Query): Promise<Data | undefined> {
  const path = `${KEY_PAIR.path}/${segment(name)}`;
  return (await cloud.call<{ keypair: Data }>('compute', 'GET', path, { query }).catch(unlessMissing))
    ?.keypair;
}

function report({ attributes, state }: Job<Properties>, found: Data): void {
  Object.assign(attributes, {
    public_key: found['public_key'],
    private_key: state['private_key'] ?? '',
    show: { ...found, private_key: undefined },
  });
}

async function create(job: Job<Properties>): Promise<void> {
  const { cloud, wanted, state } = job;
  const { name, type } = wanted;
  const owner = await ownerOf(job);
  // The private half is stored before Nova has the public one, so a crash cannot part them.
  const key = await noted(job, 'key', async () => {
    if (await lookUp(cloud, name, owner)) throw new Error(`The user has a key pair called "${name}" already`);
    if (wanted.public_key !== undefined || type === 'x509') return wanted.public_key ?? null;
    const made = newRsaKey(wanted.save_private_key);
    state['private_key'] = made.private_key;
    return made.public_key;
  });
  const keypair = { name, type, public_key: key ?? undefined, ...owner };
  const made = await makeOnce(
    job,
    async () => [await lookUp(cloud, name, owner)].find((one) => key === null || one?.['public_key'] === key),
    async () =>
      (await cloud.call<{ keypair: Data }>('compute', 'POST', KEY_PAIR.path, { body: { keypair } })).keypair,
  );
  job.id = name;
  if (wanted.save_private_key) state['private_key'] ??= made['private_key'];
  report(job, made);
}

async function read(job: Job<Properties>): Promise<void> {
  const found = await lookUp(job.cloud, job.id, await ownerOf(job));
  if (!found) throw gone(KEY_PAIR.noun, job.id);
  report(job, found);
}

export const keyPair: OpenStackType = {
  ...baseType('compute', {
    type: 'OS::Nova::KeyPair',
    description: 'A public key for servers to accept.',
    properties: PROPERTIES,
    attributes: {
      public_key: attribute('string', 'The public half.'),
      private_key: attribute('string', 'The private half as PEM, with save_private_key. Otherwise empty.', {
        secret: true,
      }),
    },
    fixedName: (properties) => `${properties.string('user') ?? ''} ${properties.string('name')}`,
  }),
  create: action(PROPERTIES, create),
  delete: action<Properties>(PROPERTIES, async (job) =>
    job.cloud.delete('compute', `${KEY_PAIR.path}/${segment(job.id)}`, { query: await ownerOf(job) }),
  ),
  read: action(PROPERTIES, read),
  simulate: ({ properties }) => ({
    physicalId: properties.string('name'),
    attributes: {
      public_key: properties.string('public_key') || 'ssh-rsa simulated',
      private_key: properties.boolean('save_private_key') ? 'simulated-private-key' : '',
      show: fromJs({ name: properties.string('name') }),
    },
  }),
};
