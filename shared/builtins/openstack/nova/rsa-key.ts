// A new key, for a key pair that is given none.
import { generateKeyPairSync } from 'node:crypto';

/** A field of OpenSSH's wire format. A number with its top bit set would read as negative. */
function field(bytes: Buffer): Buffer {
  const body = (bytes[0] ?? 0) >= 0x80 ? Buffer.concat([Buffer.of(0), bytes]) : bytes;
  const length = Buffer.alloc(4);
  length.writeUInt32BE(body.length);
  return Buffer.concat([length, body]);
}

export function newRsaKey(keepsPrivate: boolean | undefined): { public_key: string; private_key: string } {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const { e = '', n = '' } = publicKey.export({ format: 'jwk' });
  const fields = [Buffer.from('ssh-rsa'), Buffer.from(e, 'base64url'), Buffer.from(n, 'base64url')];
  return {
    public_key: `ssh-rsa ${Buffer.concat(fields.map(field)).toString('base64')}`,
    private_key: keepsPrivate ? privateKey.export({ type: 'pkcs1', format: 'pem' }).toString() : '',
  };
}
