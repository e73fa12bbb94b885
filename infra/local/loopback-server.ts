// HTTP on 127.0.0.1, for this process's user and those who have its token. The user's browser counts as the
// user, so it also turns away what a web page could make that send.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { errorWithStatus } from '../../lambdas/cloudformation/protocol/errors.ts';
import { errorReply } from '../../lambdas/cloudformation/protocol/replies.ts';
import { isForConsole, withConsole } from './console.ts';
import {
  CHALLENGE_HEADER,
  isSameSecret,
  newToken,
  PROOF_HEADER,
  proofOf,
  SESSION_HEADER,
  TOKEN_HEADER,
} from './credentials.ts';
import { MISDIRECTED, PROCESS_HEADER } from './home.ts';
import { isFromOwnUser } from './peer-user.ts';

const ADDRESS = '127.0.0.1';
/** Any port, since a tunnel may forward another one. */
const OWN_HOST = /^(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?$/i;
const TOKEN_PATH = /^\/token\/([\da-f]+)\/?(.*)$/s;
/** How long a request in flight may hold up a stop. */
const GRACE_MS = 10_000;

export type Handler = (request: Request) => Response | Promise<Response>;

type Listener = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

export interface Access {
  readonly token: string;
  /** Whether a path of the API needs no credential. */
  readonly isOpen?: (pathname: string) => boolean;
}

const UNKNOWN_CALLER =
  "This API answers only its owner. Send the token from Calor's home as X-Auth-Token, or set CALOR_TOKEN for calor";

export class LoopbackServer {
  readonly #server = createServer((request, response) => void this.#accept(request, response));
  readonly #process: string;
  readonly #access: Access;
  readonly #session = newToken();
  readonly #ownConnections = new WeakMap<Socket, Promise<boolean>>();
  #listener: (() => Promise<Listener>) | undefined;
  #inFlight = 0;
  #onQuiet: (() => void) | undefined;

  constructor(process: string, access: Access) {
    this.#access = access;
    this.#process = process;
  }

  /** Takes the first of `ports` that is free, where 0 is any. */
  async listen(ports: readonly number[]): Promise<{ port: number; url: string }> {
    for (const wanted of ports) {
      try {
        await once(this.#server.listen(wanted, ADDRESS), 'listening');
        const { port } = this.#server.address() as AddressInfo;
        return { port, url: `http://${ADDRESS}:${port}` };
      } catch (error) {
        if (!['EADDRINUSE', 'EACCES'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
      }
    }
    throw new Error(`Port ${ports.join(', ')} is in use or not allowed. Choose another with --port`);
  }

  /** With the console in front of it. It is made for the first request, which most commands never get. */
  serve(makeApi: () => Handler): void {
    const make = async (): Promise<Listener> =>
      (await import('@hono/node-server')).getRequestListener(withConsole(makeApi()));
    let listener: Promise<Listener> | undefined;
    this.#listener = () => (listener ??= make());
  }

  /** For a server that is there to be asked. */
  async prepare(): Promise<void> {
    await this.#listener?.();
  }

  /** Counts a request that came by no connection among those in flight. */
  attend<T>(work: Promise<T>): Promise<T> {
    this.#inFlight++;
    return work.finally(() => --this.#inFlight === 0 && this.#onQuiet?.());
  }

  /** Finishes the requests in flight and takes no more. */
  async close(): Promise<void> {
    this.#listener = undefined;
    this.#server.close();
    if (this.#inFlight > 0) {
      await new Promise<void>((resolve) => {
        this.#onQuiet = resolve;
        setTimeout(resolve, GRACE_MS).unref();
      });
    }
    this.#server.closeAllConnections();
  }

  async #accept(request: IncomingMessage, response: ServerResponse): Promise<void> {
    this.#inFlight++;
    response.once('close', () => --this.#inFlight === 0 && this.#onQuiet?.());
    // An AWS client can be given an endpoint, but no header.
    const [, token, rest = ''] = TOKEN_PATH.exec(request.url ?? '') ?? [];
    if (token !== undefined) [request.url, request.headers[TOKEN_HEADER]] = [`/${rest}`, token];
    const { host = '', origin, [PROCESS_HEADER]: meantFor, [CHALLENGE_HEADER]: challenge } = request.headers;
    if (!OWN_HOST.test(host) || (origin !== undefined && origin !== `http://${host}`))
      return refuse(response, 403, 'Forbidden', 'This API answers only to its own address and its own pages');
    if (typeof challenge === 'string') {
      const { localAddress, localPort } = request.socket;
      response.writeHead(204, {
        [PROOF_HEADER]: proofOf(this.#access.token, challenge, localAddress, localPort),
      });
      return void response.end();
    }
    if (!(await this.#admits(request, response)))
      return refuse(response, 401, 'Unauthorized', UNKNOWN_CALLER);
    if (meantFor !== undefined && (meantFor !== this.#process || !this.#listener))
      return refuse(response, MISDIRECTED, 'MisdirectedRequest', 'That process no longer answers here');
    if (!this.#listener) return refuse(response, 503, 'ServiceUnavailable', 'Calor is starting or stopping');
    response.setHeader(PROCESS_HEADER, this.#process);
    void (await this.#listener())(request, response);
  }

  async #admits(
    { method, url = '', headers, socket }: IncomingMessage,
    response: ServerResponse,
  ): Promise<boolean> {
    const given = headers[TOKEN_HEADER];
    if ([this.#access.token, this.#session].some((token) => isSameSecret(given, token))) {
      response.setHeader(SESSION_HEADER, this.#session);
      return true;
    }
    // Only a path that is already in its plain form, so that no router can read it as another.
    const [path = ''] = url.split('?');
    const isPlain = URL.parse(url, `http://${ADDRESS}`)?.pathname === path;
    if (isPlain && (isForConsole(method, path, headers.accept) || this.#access.isOpen?.(path))) return true;
    let isOwn = this.#ownConnections.get(socket);
    if (!isOwn) this.#ownConnections.set(socket, (isOwn = isFromOwnUser(socket)));
    return isOwn;
  }
}

function refuse(response: ServerResponse, code: number, type: string, message: string): void {
  if (response.req.headers.authorization?.startsWith('AWS4-')) {
    const advice =
      code === 401
        ? "This API answers only its owner. Add /token/TOKEN to the endpoint, with the token from Calor's home"
        : message;
    const reply = errorReply(errorWithStatus(code, advice));
    return void reply
      .text()
      .then((text) => response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(text));
  }
  response.writeHead(code, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ code, title: type, explanation: message, error: { type, message } }));
}
