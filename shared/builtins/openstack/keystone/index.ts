import type { OpenStackType } from '../rest/base-type.ts';
import { roleAssignment } from './assignments.ts';
import { group, project, role, user } from './identities.ts';
import { GROUP, USER } from '../rest/kinds.ts';

export const keystoneTypes: readonly OpenStackType[] = [
  project,
  user,
  group,
  role,
  roleAssignment('OS::Keystone::UserRoleAssignment', USER),
  roleAssignment('OS::Keystone::GroupRoleAssignment', GROUP),
];
