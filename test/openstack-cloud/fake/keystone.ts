// Tokens and the catalog. The users demo and other each have a project of their own name, and the password "secret".
import { randomUUID } from 'node:crypto';
import { refuseIf, reply } from './cloud.ts';

export const hexId = () => randomUUID().replaceAll('-', '');

export function keystone(fake) {
  fake.tokenSeconds = 3600;
  fake.regions = ['RegionOne'];
  fake.catalog.set('identity', () => '/identity/v3');
  for (const name of ['demo', 'other']) {
    const project = fake.add('project', { id: hexId(), name, domain_id: 'default' });
    fake.add('user', { id: hexId(), name, password: 'secret', default_project_id: project.id });
  }

  function described({ user, project, roles, expiresAt }) {
    const catalog = [...fake.catalog].map(([type, path]) => ({
      type,
      endpoints: fake.regions.map((region) => ({
        interface: 'public',
        region_id: region,
        url: fake.url + path(project.id),
      })),
    }));
    const named = ({ id, name }) => ({ id, name });
    const expiry = new Date(expiresAt).toISOString();
    return {
      token: {
        user: named(user),
        project: named(project),
        roles: roles.map((name) => ({ id: name, name })),
        expires_at: expiry,
        catalog,
      },
    };
  }

  function userOf({ password, application_credential: credential, token }) {
    if (token) return [fake.tokens.get(token.id)].find((one) => one?.expiresAt > fake.now())?.user;
    if (credential)
      return fake.all(
        'application_credential',
        ({ id, secret }) => id === credential.id && secret === credential.secret,
      )[0]?.user;
    const { id, name, password: given } = password.user;
    return fake.all('user', (one) => (id ? one.id === id : one.name === name) && one.password === given)[0];
  }

  const isOpen = true;
  fake.on(
    'POST',
    '/identity/v3/auth/tokens',
    ({ body: { auth } }) => {
      const user = userOf(auth.identity);
      const project = fake.table('project').get(user?.default_project_id);
      const asked = auth.scope?.project ?? project;
      refuseIf(
        !project || (asked.id ? asked.id !== project.id : asked.name !== project.name),
        401,
        'The request you have made requires authentication.',
      );
      const [id, caller] = [
        hexId(),
        { user, project, roles: ['member', 'reader'], expiresAt: fake.now() + fake.tokenSeconds * 1000 },
      ];
      fake.tokens.set(id, caller);
      return reply(201, described(caller), { 'x-subject-token': id });
    },
    { isOpen },
  );
  fake.on('GET', '/identity/v3/auth/tokens', ({ headers }) =>
    described(fake.tokens.get(headers['x-subject-token'])),
  );
}
