// A new project on a real control plane, which CALOR_LAB names by its clouds.yaml. That must have the cloud "admin".
import { randomUUID } from 'node:crypto';
import { isLoopback } from 'calor-engine';
import { OpenStack } from '../../shared/builtins/openstack/client/client.ts';
import { httpSender } from '../../shared/builtins/openstack/client/http.ts';
import { Session } from '../../shared/builtins/openstack/client/session.ts';
import { thisMachine } from '../../shared/builtins/openstack/sign-in/connect.ts';
import { credentialsFrom } from '../../shared/builtins/openstack/sign-in/credentials.ts';
import { findSettings } from '../../shared/builtins/openstack/sign-in/settings.ts';

export const LAB = process.env.CALOR_LAB;

export async function labProject(role = 'member') {
  const settings = await findSettings({ ...thisMachine(), env: { OS_CLIENT_CONFIG_FILE: LAB } }, 'admin');
  if (!isLoopback(settings.get('auth_url'))) throw new Error('The lab must be on loopback');
  const send = await httpSender();
  const admin = new OpenStack(new Session(credentialsFrom(settings), send), settings.get('region_name'));
  const name = `test-${randomUUID().slice(0, 8)}`;
  const { project } = await admin.call('identity', 'POST', '/projects', {
    body: { project: { name, domain_id: 'default' } },
  });
  const { user } = await admin.call('identity', 'POST', '/users', {
    body: { user: { name, password: 'secret', domain_id: 'default' } },
  });
  const [{ id }] = await admin.list('identity', '/roles', 'roles', { name: role });
  await admin.call('identity', 'PUT', `/projects/${project.id}/users/${user.id}/roles/${id as string}`);
  return {
    send,
    admin,
    settings: new Map([...settings, ['username', name], ['project_name', name], ['password', 'secret']]),
  };
}
