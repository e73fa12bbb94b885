// What an administrator does in Keystone.
import { refuseIf } from './cloud.ts';
import { hexId } from './keystone.ts';

const V = '/identity/v3';

export function identities(fake) {
  fake.add('domain', { id: 'default', name: 'Default' });
  for (const name of ['admin', 'member', 'reader']) fake.add('role', { id: hexId(), name });
  for (const region of fake.regions) fake.add('region', { id: region });
  for (const table of ['domain', 'project', 'user', 'group', 'role', 'region'])
    fake.collection(`${V}/${table}s`, table, {
      create({ name, domain_id: domain, parent_id: parent }) {
        const twins = fake.all(table, (one) => one.name === name && one.domain_id === domain);
        refuseIf(twins.length > 0, 409, `Conflict occurred attempting to store ${table} - Duplicate entry.`);
        return {
          id: hexId(),
          project_id: undefined,
          ...(table === 'project' && { is_domain: false, parent_id: parent ?? domain }),
        };
      },
      remove({ id }) {
        for (const grant of fake.all('grant', (one) => one.id.includes(id)))
          fake.table('grant').delete(grant.id);
      },
      view: ({ password: _password, ...item }) => item,
    });

  for (const path of ['/:scopes/:scope/:actors/:actor/roles/:role', '/groups/:group/users/:user']) {
    fake.on('PUT', V + path, (request) => {
      for (const [, table, id] of request.path.slice(V.length).matchAll(/\/(\w+)s\/([^/]+)/g))
        fake.need(table, id);
      fake.add('grant', { id: request.path });
    });
    fake.on('HEAD', V + path, (request) => void fake.need('grant', request.path));
    fake.on(
      'DELETE',
      V + path,
      (request) => void fake.table('grant').delete(fake.need('grant', request.path).id),
    );
  }
}
