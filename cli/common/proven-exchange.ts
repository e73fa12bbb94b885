// A port can change hands at any moment. So on each connection the server first proves that it has the token.
import { Agent } from 'node:http';
import { connect, type Socket } from 'node:net';
import {
  CHALLENGE_HEADER,
  isSameSecret,
  newToken,
  PROOF_HEADER,
  proofOf,
  TOKEN_HEADER,
} from '../../infra/local/credentials.ts';
import { exchange, NoReply } from './http.ts';

export class Unproven extends NoReply {
  constructor(url: URL) {
    super(url, false, new Error('what listens there does not have this token, so nothing was sent'));
  }
}

class OneConnection extends Agent {
  socket: Socket | undefined;

  constructor(private readonly url: URL) {
    super({ keepAlive: true, maxSockets: 1 });
  }

  override createConnection(
    _options: unknown,
    fail?: (error: Error | null, socket: Socket) => void,
  ): Socket | undefined {
    const { hostname, port } = this.url;
    if (!this.socket)
      return (this.socket = connect({ host: hostname, port: Number(port || 80), noDelay: true }));
    fail?.(Object.assign(new Error('it closed the connection'), { code: 'ECONNREFUSED' }), this.socket);
    return undefined;
  }
}

/** Sends nothing of the request, not even its path, to a server that lacks the token. */
export function provenExchange(token: string): typeof exchange {
  return async (url, message, options) => {
    const agent = new OneConnection(url);
    try {
      const challenge = newToken();
      const asking = { signal: options.signal, agent, headers: { [CHALLENGE_HEADER]: challenge } };
      const { headers } = await exchange(new URL(url.origin), { method: 'GET' }, asking).catch(
        (error: unknown) => {
          throw error instanceof NoReply ? new NoReply(url, false, error.cause as Error) : error;
        },
      );
      const { remoteAddress, remotePort } = agent.socket ?? {};
      if (!isSameSecret(headers[PROOF_HEADER], proofOf(token, challenge, remoteAddress, remotePort)))
        throw new Unproven(url);
      return await exchange(url, message, {
        ...options,
        agent,
        headers: { ...options.headers, [TOKEN_HEADER]: token },
      });
    } finally {
      agent.destroy();
    }
  };
}
