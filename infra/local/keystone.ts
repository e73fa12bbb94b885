// The embedded host as a cloud's orchestration service. It is loaded only for --keystone.
import type { Authenticate } from '../../lambdas/heat/admission.ts';
import { signInService } from '../../lambdas/keystone/service-user.ts';
import { keystoneAuthentication } from '../../lambdas/keystone/tokens.ts';
import { Trusts } from '../../lambdas/keystone/trusts.ts';
import type { Engine } from '../../shared/assembly.ts';
import { signIn } from '../../shared/builtins/openstack/sign-in/connect.ts';
import type { Delegations } from '../../shared/engine/runtime/callers.ts';
import { messageOf } from '../../shared/values/thrown.ts';

export interface Keystone {
  readonly delegations: Delegations;
  authentication(engine: Engine, onError: (error: unknown) => void): Authenticate;
}

/** `cloud` names the service's user in clouds.yaml. */
export async function joinKeystone(
  cloud: string | undefined,
  warn: (message: string) => void,
): Promise<Keystone> {
  try {
    const { session, settings } = await signIn(cloud);
    const service = await signInService(settings, session.send);
    const trusts = new Trusts(service, warn);
    return {
      delegations: trusts,
      authentication: (engine, onError) => keystoneAuthentication(engine, service, trusts, onError),
    };
  } catch (cause) {
    throw new Error(`The service's user cannot sign in: ${messageOf(cause)}`, { cause });
  }
}
