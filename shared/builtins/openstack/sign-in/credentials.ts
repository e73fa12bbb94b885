// From settings to what Keystone is sent.
import type { JsonObject } from '../../../plugin.ts';
import type { Credentials } from '../client/session.ts';
import type { Settings } from './settings.ts';

function needed(settings: Settings, ...keys: string[]): string {
  const value = keys.map((key) => settings.get(key)).find(Boolean);
  const [key = ''] = keys;
  // YAML reads such a value as a tag, an anchor or a comment.
  const quoting = /password|secret/.test(key) ? '. In YAML, one that starts with !, & or # needs quotes' : '';
  if (value === undefined)
    throw new Error(`its ${key} is missing. Set it in clouds.yaml, or as OS_${key.toUpperCase()}${quoting}`);
  return value;
}

function domainOf(settings: Settings, owner: 'user' | 'project'): JsonObject {
  const [domain = { id: 'default' }] = [`${owner}_domain`, 'domain', 'default_domain'].flatMap(
    (key): JsonObject[] => {
      const [id, name] = [settings.get(`${key}_id`) ?? settings.get(key), settings.get(`${key}_name`)];
      return id ? [{ id }] : name ? [{ name }] : [];
    },
  );
  return domain;
}

function userOf(settings: Settings): JsonObject {
  const id = settings.get('user_id');
  return id
    ? { id }
    : { name: needed(settings, 'username', 'user_name'), domain: domainOf(settings, 'user') };
}

function scopeOf(settings: Settings): JsonObject | undefined {
  const [trust, id, name] = ['trust_id', 'project_id', 'project_name'].map((key) => settings.get(key));
  if (trust) return { 'OS-TRUST:trust': { id: trust } };
  if (id) return { project: { id } };
  return name ? { project: { name, domain: domainOf(settings, 'project') } } : undefined;
}

function methodOf(settings: Settings): string {
  const named = settings.get('auth_type')?.toLowerCase().replace(/^v3|_/g, '');
  if (named) return named;
  if (settings.has('application_credential_secret')) return 'applicationcredential';
  return settings.has('token') && !settings.has('password') ? 'token' : 'password';
}

function authOf(settings: Settings): Credentials['auth'] {
  const scope = scopeOf(settings);
  switch (methodOf(settings)) {
    case 'password': {
      const user = { ...userOf(settings), password: needed(settings, 'password') };
      return { identity: { methods: ['password'], password: { user } }, ...(scope && { scope }) };
    }
    case 'applicationcredential': {
      const [secret, name] = [
        needed(settings, 'application_credential_secret'),
        settings.get('application_credential_name'),
      ];
      const which: JsonObject =
        name && !settings.has('application_credential_id')
          ? { name, user: userOf(settings) }
          : { id: needed(settings, 'application_credential_id') };
      return {
        identity: { methods: ['application_credential'], application_credential: { ...which, secret } },
      };
    }
    case 'token': {
      const id = needed(settings, 'token');
      return scope ? { identity: { methods: ['token'], token: { id } }, scope } : id;
    }
    default:
      throw new Error(
        `Calor cannot sign in with the auth_type ${settings.get('auth_type')}. Use an application credential, or a token from "openstack token issue"`,
      );
  }
}

export function credentialsFrom(settings: Settings): Credentials {
  const authUrl = needed(settings, 'auth_url').trim();
  if (!/^https?:\/\/[^/]/.test(authUrl) || !URL.canParse(authUrl))
    throw new Error('its auth_url must be an http:// or https:// URL');
  const overrides = [...settings].flatMap(([key, url]) => {
    const type = /^(.+)_endpoint_override$/.exec(key)?.[1];
    return type ? [[type.replaceAll('_', '-'), url] as const] : [];
  });
  return {
    authUrl: authUrl.replace(/\/v2\.0\/*$/, ''),
    auth: authOf(settings),
    interface: settings.get('interface')?.replace(/URL$/i, '').toLowerCase(),
    overrides: new Map(overrides),
  };
}
