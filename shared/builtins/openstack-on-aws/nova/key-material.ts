// The key of a key pair that is given none.
import { newRsaKey } from '../../openstack/nova/rsa-key.ts';
import type { ResourcePlugin } from '../../../plugin.ts';

export const keyMaterial: ResourcePlugin = {
  type: 'Calor::Nova::KeyMaterial',
  description: 'A new RSA key.',
  properties: { save_private_key: { type: 'boolean', description: 'Whether the private half is kept.' } },
  attributes: {
    public_key: { type: 'string', description: "The public half, in OpenSSH's form." },
    private_key: { type: 'string', description: 'The private half as PEM, or empty.', secret: true },
  },
  simulatesItself: true,
  create({ properties }) {
    const keys = newRsaKey(properties.boolean('save_private_key'));
    return { done: true, attributes: keys, state: keys };
  },
  adopt: ({ state }) => ({ done: true, attributes: state as Record<string, string> }),
};
