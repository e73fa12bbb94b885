// Bodies that are too large for Lambda pass through S3, under names that cannot be guessed.
import { randomUUID } from 'node:crypto';
import { GetObjectCommand, PutObjectCommand, type S3Client } from '@aws-sdk/client-s3';
import { getSignedUrl } from '@aws-sdk/s3-request-presigner';
import { readObject } from '../../shared/adapters/s3-files.ts';
import { LIMITS } from '../../shared/values/limits.ts';
import { badRequest } from '../http/errors.ts';
import { BODY_HEADER } from '../http/protocol.ts';
import { projectRoute, type Route } from './common/route.ts';

const SIGNED = { expiresIn: 300 };

export class Transfers {
  constructor(
    private readonly s3: S3Client,
    private readonly bucket: string,
  ) {}

  /** Where to PUT a request's body. */
  async open(project: string): Promise<{ id: string; url: string }> {
    const id = randomUUID();
    const put = new PutObjectCommand({ Bucket: this.bucket, Key: `requests/${project}/${id}` });
    return { id, url: await getSignedUrl(this.s3, put, SIGNED) };
  }

  async read(project: string, id: string): Promise<Uint8Array> {
    const address = { bucket: this.bucket, key: `requests/${project}/${id}` };
    const isId = /^[\da-f-]{36}$/.test(id);
    const bytes = isId && (await readObject(this.s3, address, "The request's body", LIMITS.exportSize));
    if (!bytes) throw badRequest(`${BODY_HEADER} names no body that has been sent to this project.`);
    return bytes;
  }

  /** Gives the URL that a reply's body can be read from. */
  async publish(body: Uint8Array): Promise<string> {
    const address = { Bucket: this.bucket, Key: `replies/${randomUUID()}` };
    await this.s3.send(new PutObjectCommand({ ...address, Body: body, ContentType: 'application/json' }));
    return getSignedUrl(this.s3, new GetObjectCommand(address), SIGNED);
  }
}

export function transferRoute(transfers: Transfers): Route {
  return projectRoute({
    id: 'openTransfer',
    method: 'POST',
    path: '/transfers',
    summary: `Gives a URL to PUT a large body to, and the ID that then stands for it in the header ${BODY_HEADER}.`,
    handle: async ({ project }) => ({ body: { transfer: await transfers.open(project.name) } }),
  });
}
