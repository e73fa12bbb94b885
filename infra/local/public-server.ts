// HTTP for other machines. It is apart from the owner's server, since whatever comes through a proxy on this
// machine would there look like the owner. It has no console, and the owner's token means nothing to it.
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { ApiError, errorResponse } from '../../lambdas/http/errors.ts';
import { isLoopback } from '../../shared/values/loopback.ts';
import { messageOf } from '../../shared/values/thrown.ts';
import type { Handler } from './loopback-server.ts';

/** How long a request in flight may hold up a stop. */
const GRACE_MS = 10_000;
const EVERY_ADDRESS = ['0.0.0.0', '[::]'];

export interface Exposure {
  /** As a URL has it: an IPv6 address is in brackets. */
  readonly host: string;
  readonly port: number;
  /** What comes before `/v1` for its clients. By default, the address itself. */
  readonly publicUrl?: string;
  /** The paths of PEM files. */
  readonly tls?: { readonly cert: string; readonly key: string };
  readonly allowsHttp?: boolean;
}

/** Throws unless tokens will cross the network encrypted, or the operator has said that they need not. */
export function checkExposure({ host, publicUrl, tls, allowsHttp }: Exposure): void {
  const own = `${tls ? 'https' : 'http'}://${host}`;
  if (publicUrl === undefined && EVERY_ADDRESS.includes(host))
    throw new Error(`Links and signal URLs cannot start with ${host}. Pass --public-url`);
  const url = publicUrl ?? own;
  const isPrivate = isLoopback(url) && (tls !== undefined || isLoopback(own));
  if (!url.startsWith('https:') && !isPrivate && !allowsHttp)
    throw new Error(
      'Tokens would cross the network in clear. Pass --tls-cert and --tls-key, or the https:// address of a proxy as --public-url. On a network that you trust, pass --allow-http',
    );
}

async function serverFor({ tls }: Exposure, listener: RequestListener): Promise<Server> {
  if (!tls) return createServer(listener);
  try {
    const [cert, key] = await Promise.all([readFile(tls.cert), readFile(tls.key)]);
    return (await import('node:https')).createServer({ cert, key }, listener);
  } catch (cause) {
    throw new Error(`The certificate and its key cannot be used: ${messageOf(cause)}`, { cause });
  }
}

export interface PublicServer {
  readonly url: string;
  serve(api: Handler): void;
  /** Finishes the requests in flight and takes no more. */
  close(): Promise<void>;
}

export async function listenPublicly(exposure: Exposure): Promise<PublicServer> {
  checkExposure(exposure);
  const { host, port, publicUrl, tls } = exposure;
  let api: Handler = () => errorResponse(new ApiError(503, 'HTTPServiceUnavailable', 'Calor is starting.'));
  const listener = getRequestListener((request) => api(request));
  const server = await serverFor(exposure, (request, response) => void listener(request, response));
  await once(server.listen(port, host.replace(/^\[|]$/g, '')), 'listening').catch((cause: unknown) => {
    throw new Error(`Calor cannot listen on ${host}:${port}: ${messageOf(cause)}`, { cause });
  });
  return {
    url: publicUrl ?? `${tls ? 'https' : 'http'}://${host}:${(server.address() as AddressInfo).port}`,
    serve: (handler) => void (api = handler),
    async close() {
      const timer = setTimeout(() => server.closeAllConnections(), GRACE_MS);
      await once(server.close(), 'close');
      clearTimeout(timer);
    },
  };
}
