// The roles of a user or a group.
import { baseType, isSet, type Check, type OpenStackType } from '../rest/base-type.ts';
import { idOf, pathOf } from '../rest/items.ts';
import { action, type Job } from '../rest/job.ts';
import { DOMAIN, PROJECT, ROLE, type Kind } from '../rest/kinds.ts';
import { IN_PLACE, listOf, reference, REQUIRED } from '../rest/schema.ts';
import { adoptGrants, isGranted, setGrants } from './grants.ts';

interface Assignment {
  readonly role: string;
  readonly project?: string;
  readonly domain?: string;
}

export interface WithRoles {
  readonly roles?: readonly Assignment[];
}

export const ROLES = listOf(
  'Its roles, each on a project or on a domain.',
  {
    role: reference(ROLE, 'The role.', REQUIRED),
    project: reference(PROJECT, 'The project.'),
    domain: reference(DOMAIN, 'The domain.'),
  },
  IN_PLACE,
  { field: false },
);

export const checkRoles: Check = (context) => {
  for (const [index, one] of context.properties.sections('roles').entries())
    if (isSet(one, 'project') === isSet(one, 'domain'))
      context.error('A role needs either project or domain', 'roles', index);
};

/** `actor` is the path of the user or the group. */
export function rolePaths({ cloud, wanted }: Job<WithRoles>, actor: string): Promise<string[]> {
  const pathTo = async (kind: Kind, name: string): Promise<string> =>
    pathOf(kind, await idOf(cloud, kind, name));
  return Promise.all(
    (wanted.roles ?? []).map(async ({ role, project, domain = '' }) => {
      const scope = await (project === undefined ? pathTo(DOMAIN, domain) : pathTo(PROJECT, project));
      return scope + actor + (await pathTo(ROLE, role));
    }),
  );
}

/** Reports a list property whose grants, one for each item, are not all there. */
export async function inspectGrants<P>(
  job: Job<P>,
  property: keyof P & string,
  paths: readonly string[],
): Promise<void> {
  const found = await Promise.all(paths.map((path) => isGranted(job, path)));
  if (found.includes(false))
    job.drift[property] = (job.wanted[property] as unknown[]).filter((_item, index) => found[index]);
}

export function roleAssignment(type: string, kind: Kind): OpenStackType {
  type Properties = WithRoles & Readonly<Record<string, unknown>>;
  const { noun } = kind;
  const properties = { [noun]: reference(kind, `The ${noun}.`, REQUIRED, IN_PLACE), roles: ROLES };
  const pathsOf = async (job: Job<Properties>): Promise<string[]> =>
    rolePaths(job, pathOf(kind, await idOf(job.cloud, kind, String(job.wanted[noun]))));
  const apply = async (job: Job<Properties>): Promise<void> => {
    const paths = await pathsOf(job);
    job.id ||= job.context.token;
    await setGrants(job, paths);
  };
  return {
    ...baseType('identity', {
      type,
      description: `Gives roles to a ${noun}. It needs an administrator.`,
      properties,
      checks: [checkRoles],
    }),
    create: action(properties, apply),
    update: action(properties, apply, true),
    delete: action(properties, (job) => setGrants(job, [])),
    read: action<Properties>(properties, async (job) => inspectGrants(job, 'roles', await pathsOf(job))),
    adopt: action<Properties>(properties, async (job) => adoptGrants(job, await pathsOf(job))),
    attribute: () => null,
    simulate: ({ token }) => ({ physicalId: token, attributes: { show: null } }),
    // It has no ID in Heat, which then gives the resource's name.
    referenceId: ({ name }) => name,
  };
}
