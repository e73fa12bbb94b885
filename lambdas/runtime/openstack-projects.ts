// Each project's way to OpenStack. Nothing is read or loaded until one of its stacks calls the cloud.
import { clientsOf, OpenStack, type Signing } from '../../shared/builtins/openstack/client/client.ts';
import type { Session } from '../../shared/builtins/openstack/client/session.ts';
import type { CloudConnection } from '../../shared/definition/cloud.ts';
import type { Connections } from '../../shared/engine/runtime/setup.ts';
import type { Access, OpenStackAccess } from './environment.ts';
import type { SecretSession, Surroundings } from './secret-session.ts';
import type { ReadSecret } from './secrets.ts';

function connectionTo(access: OpenStackAccess, surroundings: Surroundings): CloudConnection<OpenStack> {
  let loaded: Promise<SecretSession> | undefined;
  const use = async <T>(work: (session: Session) => Promise<T>): Promise<T> => {
    loaded ??= import('./secret-session.ts').then(
      ({ SecretSession }) => new SecretSession(access, surroundings),
    );
    return (await loaded).use(work);
  };
  const signing: Signing = {
    token: () => use((session) => session.token()),
    endpoint: (service, region) => use((session) => session.endpoint(service, region)),
    authorized: (exchange) => use((session) => session.authorized(exchange)),
    now: surroundings.now,
  };
  const clientIn = clientsOf(signing);
  return {
    account: access.projectId,
    region: access.region,
    access: (_project, region) => clientIn(region),
  };
}

/** `undefined` if no project has any, which spares each step a read. */
export function openStackProjects(
  { projects }: Pick<Access, 'projects'>,
  readSecret: ReadSecret,
  rest: Omit<Surroundings, 'readSecret'> = { now: Date.now },
): ((project: string) => Connections | undefined) | undefined {
  const byProject = new Map<string, Connections>();
  for (const { name, openStack } of projects)
    if (openStack)
      byProject.set(name, new Map([['openstack', connectionTo(openStack, { ...rest, readSecret })]]));
  return byProject.size > 0 ? (project) => byProject.get(project) : undefined;
}
