// Fetches templates from the S3 folders and web folders that a project is allowed, and from nowhere else.
import type { S3Client } from '@aws-sdk/client-s3';
import { Refusal } from '../../shared/protocol/refusal.ts';
import type { RemoteFiles } from '../../shared/protocol/requests.ts';
import { FETCH_SECONDS, s3AddressOf, S3Files } from '../../shared/adapters/s3-files.ts';
import { messageOf } from '../../shared/values/diagnostics.ts';
import { decodeText } from '../../shared/syntax/document.ts';
import { LIMITS } from '../../shared/values/limits.ts';
import type { Access } from './environment.ts';

const MOST_REDIRECTS = 5;
/** What a server might read as a way out of the folder. */
const CLIMBS = /(?:^|\/)\.\.(?:[/;]|$)|%2e%2e|%2f|%5c/i;

export class TemplateSources implements RemoteFiles {
  readonly #s3: S3Files;

  /** Every source ends in a slash. */
  constructor(
    s3: S3Client,
    private readonly access: Access,
    private readonly seconds = FETCH_SECONDS,
  ) {
    this.#s3 = new S3Files(s3, (bucket, key, project) => this.#allows(`s3://${bucket}/${key}`, project));
  }

  async fetch(url: string, project: string): Promise<string | undefined> {
    if (s3AddressOf(url)) return this.#s3.fetch(url, project);
    const bytes = await this.#download(url, project).catch((error: unknown) => {
      if (error instanceof Refusal) throw error;
      const isLate = error instanceof Error && error.name === 'TimeoutError';
      const cause = isLate ? `it took more than ${this.seconds} seconds` : messageOf(error);
      throw new Refusal('invalid', `${url} could not be read: ${cause}`);
    });
    return bytes && decodeText(url, bytes);
  }

  #allows(url: string, project: string): boolean {
    const { sources, projects } = this.access;
    const own = projects.find(({ name }) => name === project)?.sources ?? [];
    const [path = ''] = url.startsWith('s3:') ? [url] : url.split('?');
    return [...sources, ...own].some(
      (source) => path.startsWith(source) && !CLIMBS.test(path.slice(source.length)),
    );
  }

  async #download(url: string, project: string): Promise<Uint8Array | undefined> {
    const signal = AbortSignal.timeout(this.seconds * 1000);
    let target = URL.parse(url);
    for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      if (!target || !this.#allows(target.href, project)) {
        const subject = redirects === 0 ? url : `${url} redirects to an address that`;
        throw new Refusal('invalid', `${subject} is not among this project's template sources`);
      }
      const response = await fetch(target, { redirect: 'manual', signal });
      if (response.ok) return bytesOf(response);
      await response.body?.cancel();
      if (response.status === 404) return undefined;
      const location = response.headers.get('location');
      if (location === null) throw new Error(`the server answered ${response.status}`);
      target = URL.parse(location, target.href);
    }
    throw new Error(`it redirects more than ${MOST_REDIRECTS} times`);
  }
}

async function bytesOf({ body }: Response): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    size += chunk.length;
    if (size > LIMITS.fileSize) throw new Error(`it is past the limit of ${LIMITS.fileSize} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
