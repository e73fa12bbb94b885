// Tokens, trusts and the catalog. The users demo and other each have a project of their own name, and the password "secret".
// A user has its `roles`, by default a member's, in its default project alone.
import { randomUUID } from 'node:crypto';
import { refuseIf, reply } from './cloud.ts';

export const hexId = () => randomUUID().replaceAll('-', '');

const UNKNOWN = 'The request you have made requires authentication.';
const rolesOf = (user) => user?.roles ?? ['member', 'reader'];

function trusts(fake) {
  const path = '/identity/v3/OS-TRUST/trusts';
  fake.on('POST', path, ({ caller, body: { trust } }) => {
    refuseIf(
      caller.isRestricted,
      403,
      "Using method 'application_credential' is not allowed for managing trusts.",
    );
    refuseIf(caller.trust || trust.trustor_user_id !== caller.user.id, 403, 'You are not authorized.');
    refuseIf(
      trust.roles.some(({ id }) => !rolesOf(caller.user).includes(id)),
      404,
      'Could not find role.',
    );
    return reply(201, { trust: fake.add('trust', { ...trust, id: hexId() }) });
  });
  fake.on('GET', path, ({ caller, query }) => {
    refuseIf(query.get('trustee_user_id') !== caller.user.id, 403, 'You are not authorized.');
    return { trusts: fake.all('trust', (trust) => trust.trustee_user_id === caller.user.id) };
  });
  fake.on('GET', `${path}/:id`, ({ params }) => ({ trust: fake.need('trust', params.id) }));
  fake.on('DELETE', `${path}/:id`, ({ caller, params: { id } }) => {
    refuseIf(fake.need('trust', id).trustor_user_id !== caller.user.id, 403, 'You are not authorized.');
    fake.table('trust').delete(id);
    for (const [token, { trust }] of fake.tokens) if (trust === id) fake.tokens.delete(token);
  });
}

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
    refuseIf(
      credential?.id && !fake.table('application_credential').has(credential.id),
      404,
      'Could not find Application Credential.',
    );
    if (credential)
      return fake.all(
        'application_credential',
        ({ id, secret }) => id === credential.id && secret === credential.secret,
      )[0]?.user;
    const { id, name, password: given } = password.user;
    return fake.all('user', (one) => (id ? one.id === id : one.name === name) && one.password === given)[0];
  }

  function trusted(trustee, id) {
    const trust = fake.table('trust').get(id);
    refuseIf(!trustee || trust?.trustee_user_id !== trustee.id, 401, UNKNOWN);
    const [trustor, roles] = [
      fake.table('user').get(trust.trustor_user_id),
      trust.roles.map((role) => role.id),
    ];
    refuseIf(
      !trustor || roles.some((role) => !rolesOf(trustor).includes(role)),
      403,
      'Trustee has no delegated roles.',
    );
    const project = fake.table('project').get(trust.project_id);
    return { user: trust.impersonation ? trustor : trustee, project, roles, trust: id };
  }

  function scoped(user, { scope, identity }) {
    const project = fake.table('project').get(user?.default_project_id);
    const asked = scope?.project ?? project;
    refuseIf(!project || (asked.id ? asked.id !== project.id : asked.name !== project.name), 401, UNKNOWN);
    const credential = fake.table('application_credential').get(identity.application_credential?.id);
    return {
      user,
      project,
      roles: credential?.roles ?? rolesOf(user),
      isRestricted: credential && !credential.unrestricted,
    };
  }

  trusts(fake);
  const isOpen = true;
  fake.on(
    'POST',
    '/identity/v3/auth/tokens',
    ({ body: { auth } }) => {
      const [user, trust] = [userOf(auth.identity), auth.scope?.['OS-TRUST:trust']];
      const rights = trust ? trusted(user, trust.id) : scoped(user, auth);
      const [id, caller] = [hexId(), { ...rights, expiresAt: fake.now() + fake.tokenSeconds * 1000 }];
      fake.tokens.set(id, caller);
      return reply(201, described(caller), { 'x-subject-token': id });
    },
    { isOpen },
  );
  fake.on('GET', '/identity/v3/auth/tokens', ({ headers }) =>
    described(fake.tokens.get(headers['x-subject-token'])),
  );
}
