import type { InstanceProfile } from '@aws-sdk/client-iam';
import type { ActionContext } from '../../../plugin.ts';
import { iam } from '../common/clients.ts';
import { ignoring } from '../common/errors.ts';
import { tagList, tagsFromList } from '../common/tags.ts';
import { namedPlugin, type Found } from './named.ts';
import { ENTITY_EXISTS, NO_ENTITY } from './role.ts';

interface Document {
  readonly Path?: string;
  readonly Roles: readonly string[];
}

interface Profile extends Found {
  readonly roles: readonly string[];
}

/** A profile holds one role, so the old one goes first. */
async function setRoles(
  context: ActionContext,
  { id, roles }: Profile,
  wanted: readonly string[],
): Promise<void> {
  const client = await iam(context);
  for (const RoleName of roles.filter((name) => !wanted.includes(name)))
    await ignoring(client.removeRoleFromInstanceProfile({ InstanceProfileName: id, RoleName }), NO_ENTITY);
  for (const RoleName of wanted.filter((name) => !roles.includes(name)))
    await client.addRoleToInstanceProfile({ InstanceProfileName: id, RoleName });
}

export const instanceProfile = namedPlugin<Document, Profile>({
  type: 'AWS::IAM::InstanceProfile',
  kind: 'instance profile',
  handled: ['InstanceProfileName', 'Path', 'Roles'],
  missing: [NO_ENTITY],
  taken: [ENTITY_EXISTS],
  async find(context, InstanceProfileName) {
    const reply = await (await iam(context)).getInstanceProfile({ InstanceProfileName });
    const { Arn = '', Roles = [], Tags }: Partial<InstanceProfile> = reply.InstanceProfile ?? {};
    const roles = Roles.flatMap(({ RoleName }) => RoleName ?? []);
    return { id: InstanceProfileName, tags: tagsFromList(Tags), roles, attributes: { Arn } };
  },
  async make(context, InstanceProfileName, { Path }, tags) {
    await (await iam(context)).createInstanceProfile({ InstanceProfileName, Path, Tags: tagList(tags) });
    return InstanceProfileName;
  },
  configure: (context, real, { wanted }) => setRoles(context, real, wanted.Roles),
  retag: async (context, { id }, { set }) =>
    (await iam(context)).tagInstanceProfile({ InstanceProfileName: id, Tags: tagList(set) }),
  describe: (_context, { roles }) => Promise.resolve({ Roles: roles }),
  async remove(context, real) {
    await setRoles(context, real, []);
    await (await iam(context)).deleteInstanceProfile({ InstanceProfileName: real.id });
  },
});
