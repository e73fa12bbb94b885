// The user that the service signs in as. It is the trustee of every trust, and its own rights are lent to nobody.
import { clientsOf, OpenStack } from '../../shared/builtins/openstack/client/client.ts';
import type { Send } from '../../shared/builtins/openstack/client/http.ts';
import { Session, type Credentials } from '../../shared/builtins/openstack/client/session.ts';
import { regionOf } from '../../shared/builtins/openstack/sign-in/connect.ts';
import { credentialsFrom } from '../../shared/builtins/openstack/sign-in/credentials.ts';
import type { Settings } from '../../shared/builtins/openstack/sign-in/settings.ts';
import type { CloudConnection } from '../../shared/definition/cloud.ts';
import type { Connections } from '../../shared/engine/runtime/setup.ts';
import { isLoopback } from '../../shared/values/loopback.ts';
import type { Json } from '../../shared/values/values.ts';

export interface ServiceUser {
  readonly id: string;
  readonly client: OpenStack;
  /** How it proves who it is. */
  readonly identity: Json;
  /** How every session reaches the cloud. */
  readonly credentials: Omit<Credentials, 'auth'>;
  readonly authUrl: string;
  /** Where stacks are made. */
  readonly region: string;
  readonly send: Send;
  readonly now: () => number;
}

export async function signInService(settings: Settings, send: Send, now = Date.now): Promise<ServiceUser> {
  const { auth, ...credentials } = credentialsFrom(settings);
  const identity = typeof auth === 'string' ? undefined : auth['identity'];
  if (typeof identity !== 'object' || !identity || !('password' in identity))
    throw new Error(
      'it needs a password, since neither a token nor an application credential can use a trust',
    );
  // Cinder's and Swift's URLs name a project, which would be the same for all callers.
  const [overridden] = [...(credentials.overrides?.keys() ?? [])].filter((type) => type !== 'identity');
  if (overridden)
    throw new Error(`it overrides the endpoint of ${overridden}, and each caller has a catalog`);
  const session = new Session({ ...credentials, auth }, send, now);
  const region = await regionOf(session, settings);
  const { id } = (await session.token()).user;
  const client = new OpenStack(session, region);
  return { id, client, identity, credentials, authUrl: session.authUrl, region, send, now };
}

/** The only cloud that a caller has. */
export function cloudsOf({ region, authUrl }: ServiceUser, session: Session, project: string): Connections {
  const clientIn = clientsOf(session);
  const connection: CloudConnection<OpenStack> = {
    account: project,
    region,
    access: (_project, where) => clientIn(where),
    isLocal: () => isLoopback(authUrl),
  };
  return new Map([['openstack', connection]]);
}
