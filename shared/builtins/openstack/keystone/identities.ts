// Projects, users, groups and roles.
import { attribute, LIVE } from '../rest/attributes.ts';
import type { OpenStackType } from '../rest/base-type.ts';
import { itemType, type ItemType } from '../rest/item-type.ts';
import { called, idOf, pathOf } from '../rest/items.ts';
import type { Job } from '../rest/job.ts';
import { DOMAIN, GROUP, PROJECT, ROLE, USER } from '../rest/kinds.ts';
import { DESCRIPTION, ENABLED, HIDDEN, IN_PLACE, listOf, NAME, reference, text } from '../rest/schema.ts';
import { checkRoles, inspectGrants, rolePaths, ROLES, type WithRoles } from './assignments.ts';
import { adoptGrants, setGrants } from './grants.ts';

type Actor = WithRoles & { readonly groups?: readonly string[] };
type Facts = Omit<ItemType<Actor>, 'mark'>;

/** A name is unique in its domain, and so tells an item apart. */
function identity(facts: Facts): OpenStackType {
  return itemType<Actor>({
    updateMethod: 'PATCH',
    longestName: 64,
    mark: ({ name, domain_id: domain }, { cloud }) =>
      called(cloud, facts.kind, name as string, { domain_id: domain as string | undefined }),
    fixedName(properties) {
      const name = properties.string('name');
      return name && `${name}{${properties.string('domain') ?? ''}}`;
    },
    ...facts,
  });
}

/** What can be given roles. */
function actor(facts: Facts): OpenStackType {
  const roles = (job: Job<Actor>): Promise<string[]> => rolePaths(job, pathOf(facts.kind, job.id));
  const groups = ({ cloud, wanted, id }: Job<Actor>): Promise<string[]> =>
    Promise.all(
      (wanted.groups ?? []).map(
        async (name) => pathOf(GROUP, await idOf(cloud, GROUP, name)) + pathOf(USER, id),
      ),
    );
  const all = async (job: Job<Actor>): Promise<string[]> => [...(await roles(job)), ...(await groups(job))];
  return identity({
    ...facts,
    checks: [checkRoles],
    finish: async (job) => setGrants(job, await all(job)),
    adopted: async (job) => adoptGrants(job, await all(job)),
    beforeDelete: (job) => setGrants(job, []),
    async inspect(job) {
      await inspectGrants(job, 'roles', await roles(job));
      await inspectGrants(job, 'groups', await groups(job));
    },
  });
}

const COMMON = {
  name: NAME,
  description: DESCRIPTION,
  domain: reference(DOMAIN, 'Its domain. Keystone moves nothing to another.', IN_PLACE, {
    field: 'domain_id',
    default: 'default',
    cleared: undefined,
  }),
};

const ATTRIBUTES = {
  name: attribute('string', 'Its name.'),
  domain_id: attribute('string', 'The ID of its domain.'),
  enabled: attribute('boolean', 'Whether it is switched on.'),
};

export const project = identity({
  type: 'OS::Keystone::Project',
  description: 'A project. It needs an administrator.',
  kind: PROJECT,
  properties: {
    ...COMMON,
    enabled: ENABLED,
    parent: reference(PROJECT, 'The project that it lies under.', { field: 'parent_id' }),
    tags: listOf('Its tags.', text('A tag.'), IN_PLACE),
  },
  attributes: {
    ...ATTRIBUTES,
    parent_id: attribute('string', 'The ID of the project or the domain that it lies under.'),
    is_domain: attribute('boolean', 'Whether it acts as a domain.'),
  },
  madeUp: ({ parent_id: parent, domain_id: domain }) => ({ is_domain: false, parent_id: parent ?? domain }),
});

export const user = actor({
  type: 'OS::Keystone::User',
  description: 'A user. It needs an administrator.',
  kind: USER,
  longestName: 255,
  properties: {
    ...COMMON,
    enabled: ENABLED,
    email: text('Its email address.', IN_PLACE, { cleared: null }),
    password: text('Its password.', IN_PLACE, HIDDEN, { cleared: null }),
    default_project: reference(PROJECT, 'The project that it signs in to by default.', IN_PLACE, {
      field: 'default_project_id',
    }),
    groups: listOf('The groups that it is in.', reference(GROUP, 'A group.'), IN_PLACE, { field: false }),
    roles: ROLES,
  },
  attributes: {
    ...ATTRIBUTES,
    default_project_id: attribute('string', 'The ID of its default project.'),
    password_expires_at: attribute('string', 'When its password expires.', LIVE),
  },
  madeUp: () => ({ password: undefined }),
});

export const group = actor({
  type: 'OS::Keystone::Group',
  description: 'A group of users. It needs an administrator.',
  kind: GROUP,
  properties: { ...COMMON, roles: ROLES },
});

export const role = identity({
  type: 'OS::Keystone::Role',
  description: 'A role. It needs an administrator.',
  kind: ROLE,
  longestName: 255,
  properties: {
    name: NAME,
    domain: reference(DOMAIN, 'The domain that it belongs to. By default it is for all.', {
      field: 'domain_id',
    }),
  },
});
