// The key of a key pair that is given none.
import { generateKeyPairSync } from 'node:crypto';
import type { ResourcePlugin } from '../../../plugin.ts';

/** A field of OpenSSH's wire format. A number with its top bit set would read as negative. */
function field(bytes: Buffer): Buffer {
  const body = (bytes[0] ?? 0) >= 0x80 ? Buffer.concat([Buffer.of(0), bytes]) : bytes;
  const length = Buffer.alloc(4);
  length.writeUInt32BE(body.length);
  return Buffer.concat([length, body]);
}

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
    const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    const { e = '', n = '' } = publicKey.export({ format: 'jwk' });
    const fields = [Buffer.from('ssh-rsa'), Buffer.from(e, 'base64url'), Buffer.from(n, 'base64url')];
    const pem = privateKey.export({ type: 'pkcs1', format: 'pem' }).toString();
    const keys = {
      public_key: `ssh-rsa ${Buffer.concat(fields.map(field)).toString('base64')}`,
      private_key: properties.boolean('save_private_key') ? pem : '',
    };
    return { done: true, attributes: keys, state: keys };
  },
  adopt: ({ state }) => ({ done: true, attributes: state as Record<string, string> }),
};
