// Calls a Calor that is a cloud's orchestration service, with the user's own credentials for that cloud.
import type { Session } from '../../shared/builtins/openstack/client/session.ts';
import { isLoopback } from '../../shared/values/loopback.ts';
import type { exchange } from './http.ts';

/** It signs in only once the endpoint has asked for that. `cloud` is a name in clouds.yaml. */
export function withKeystone(send: typeof exchange, cloud: string | undefined): typeof exchange {
  let session: Promise<Session> | undefined;
  return async (url, message, options) => {
    if (!session) {
      const reply = await send(url, message, options);
      if (reply.status !== 401 || reply.headers['www-authenticate'] !== 'Keystone') return reply;
      if (url.protocol !== 'https:' && !isLoopback(url.href))
        throw new Error(
          `${url.origin} asks for your token, which would cross the network in clear. Use https://`,
        );
      session ??= import('../../shared/builtins/openstack/sign-in/connect.ts').then(
        async ({ signIn }) => (await signIn(cloud)).session,
      );
    }
    const { id } = await (await session).token();
    return send(url, message, { ...options, headers: { ...options.headers, 'x-auth-token': id } });
  };
}
