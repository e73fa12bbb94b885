import { once } from 'node:events';
import {
  createServer,
  request,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type OutgoingHttpHeaders,
} from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

export interface Message {
  readonly method?: string;
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

export interface Answer {
  readonly status?: number;
  readonly headers?: OutgoingHttpHeaders;
  readonly body?: string | Buffer;
}

/** A loopback server. `answer` takes and gives whole messages. */
export async function serve(
  answer: (message: Message) => Answer | Promise<Answer>,
): Promise<{ endpoint: string; stop(this: void): void }> {
  const server = createServer((incoming, response) => {
    const { method, url = '', headers } = incoming;
    buffer(incoming)
      .then((body) => answer({ method, url, headers, body }))
      .catch((error): Answer => ({ status: 502, body: String(error) }))
      .then(
        ({ status = 200, headers, body }) => response.writeHead(status, headers).end(body),
        console.error,
      );
  });
  // Or a client may reuse a connection just as this end closes it.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop: () => server.close().closeAllConnections(),
  };
}

/** Sends the path exactly as it is given. */
export async function send(
  endpoint: string,
  { method = 'GET', url, headers = {}, body }: Partial<Message>,
): Promise<Answer> {
  const { expect: _, 'transfer-encoding': __, ...kept } = headers;
  const outgoing = request(endpoint, { method, path: url, headers: kept, agent: false }).end(body);
  const [reply] = (await once(outgoing, 'response')) as [IncomingMessage];
  const { connection: ___, ...replyHeaders } = reply.headers;
  return { status: reply.statusCode, headers: replyHeaders, body: await buffer(reply) };
}

/** The access key and the service of a signed request or a presigned URL. */
export function signerOf({ url, headers }: Message): { caller?: string; service?: string } {
  const scope = /Credential=([^,]+)/.exec(headers.authorization ?? '')?.[1];
  const presigned = new URLSearchParams(url.split('?')[1]).get('X-Amz-Credential');
  const [caller, , , service] = (scope ?? presigned ?? '').split('/');
  return { caller, service };
}
