// HTTP on 127.0.0.1 with no credentials, so it turns away what a web page could make a browser send.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { MISDIRECTED, PROCESS_HEADER } from './home.ts';

const ADDRESS = '127.0.0.1';
/** Any port, since a tunnel may forward another one. */
const OWN_HOST = /^(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?$/i;
/** How long a request in flight may hold up a stop. */
const GRACE_MS = 10_000;

export type Handler = (request: Request) => Response | Promise<Response>;

export class LoopbackServer {
  readonly #server = createServer((request, response) => this.#accept(request, response));
  readonly #process: string;
  #listener: ReturnType<typeof getRequestListener> | undefined;
  #inFlight = 0;
  #onQuiet: (() => void) | undefined;

  constructor(process: string) {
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

  serve(handler: Handler): void {
    this.#listener = getRequestListener(handler);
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

  #accept(request: IncomingMessage, response: ServerResponse): void {
    this.#inFlight++;
    response.once('close', () => --this.#inFlight === 0 && this.#onQuiet?.());
    const { host = '', origin, [PROCESS_HEADER]: meantFor } = request.headers;
    if (!OWN_HOST.test(host) || (origin !== undefined && origin !== `http://${host}`))
      return refuse(response, 403, 'Forbidden', 'This API answers only to its own address and its own pages');
    if (meantFor !== undefined && (meantFor !== this.#process || !this.#listener))
      return refuse(response, MISDIRECTED, 'MisdirectedRequest', 'That process no longer answers here');
    if (!this.#listener) return refuse(response, 503, 'ServiceUnavailable', 'Calor is starting or stopping');
    response.setHeader(PROCESS_HEADER, this.#process);
    void this.#listener(request, response);
  }
}

function refuse(response: ServerResponse, code: number, type: string, message: string): void {
  response.writeHead(code, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ code, title: type, explanation: message, error: { type, message } }));
}
