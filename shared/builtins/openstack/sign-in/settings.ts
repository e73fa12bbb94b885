// What clouds.yaml, secure.yaml and the OS_ variables say, as OpenStack's own clients read them.
import { join } from 'node:path';
import { Diagnostics, didYouMean, isTemplateError, readDocument, type SyntaxNode } from '../../../plugin.ts';

/** The machine that Calor runs on. */
export interface Machine {
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly home: string;
  /** `undefined` if there is no such file. */
  read(file: string): Promise<string | undefined>;
}

/** By their names in clouds.yaml, with those under `auth` beside the rest. */
export type Settings = ReadonlyMap<string, string>;

const ALIASES: ReadonlyMap<string, string> = new Map([
  ['tenant_name', 'project_name'],
  ['tenant_id', 'project_id'],
  ['endpoint_type', 'interface'],
  ['auth_token', 'token'],
  ['cloud', 'profile'],
]);

/** What people keep out of the file. */
const SECRETS = ['password', 'application_credential_secret', 'token'];
/** What a variable may add to any cloud. */
const TLS = ['cacert', 'cert', 'key'];
/** These say where a stack goes, so two answers are a mistake. */
const PLACE = ['auth_url', 'project_id', 'project_name'];

function keyOf(name: string): string {
  const key = name.toLowerCase().replaceAll('-', '_');
  return ALIASES.get(key) ?? key;
}

function memberOf(node: SyntaxNode | undefined, key: string): SyntaxNode | undefined {
  return node?.kind === 'map' ? node.entries.get(key)?.node : undefined;
}

/** As it was written, so that the password 0123 is not a number. */
function textOf(node: SyntaxNode): string | undefined {
  return node.kind === 'scalar' && node.value !== null ? (node.written ?? String(node.value)) : undefined;
}

function flattened(node: SyntaxNode | undefined): [string, string][] {
  return [...(node?.kind === 'map' ? node.entries : [])].flatMap(
    ([name, { node: own }]): [string, string][] => {
      if (name === 'auth') return flattened(own);
      if (SECRETS.includes(name) && own.kind !== 'scalar')
        throw new Error(`${own.at.file}:${own.at.line}: ${name} is not text. Put it in quotes`);
      const [first] = name === 'regions' && own.kind === 'list' ? own.items : [];
      const text = textOf(first ? (memberOf(first, 'name') ?? first) : own);
      return text ? [[first ? 'first_region' : keyOf(name), text]] : [];
    },
  );
}

function parsed(file: string, text: string): SyntaxNode {
  try {
    const found = new Diagnostics();
    const root = readDocument(file, text, found);
    found.throwIfErrors();
    return root;
  } catch (error) {
    const [first] = isTemplateError(error) ? error.diagnostics : [];
    if (!first) throw error;
    // What it quotes may be a password.
    throw new Error(`${file}:${first.at?.line ?? 1}: ${first.message.replace(/".*"/s, '"..."')}`);
  }
}

/** The first of that name, and only that. */
async function findFile(machine: Machine, name: string, variable?: string): Promise<SyntaxNode | undefined> {
  const { env, home } = machine;
  const chosen = variable && env[variable];
  const folders = ['.', join(env['XDG_CONFIG_HOME'] || join(home, '.config'), 'openstack'), '/etc/openstack'];
  const usual = folders.flatMap((folder) =>
    ['yaml', 'yml', 'json'].map((end) => join(folder, `${name}.${end}`)),
  );
  for (const file of chosen ? [chosen] : usual) {
    const text = await machine.read(file);
    if (text !== undefined) return parsed(file, text);
  }
  if (chosen) throw new Error(`${variable} names ${chosen}, and there is no such file`);
  return undefined;
}

function fromVariables({ env }: Machine): Settings {
  // An openrc that was saved on Windows leaves a carriage return on each value.
  const values = Object.entries(env).map(([name, value = '']) => [name, value.replace(/\r$/, '')] as const);
  return new Map(
    values.flatMap(([name, value]) =>
      name.startsWith('OS_') && value ? [[keyOf(name.slice(3)), value]] : [],
    ),
  );
}

/** `chosen` is the cloud that an option names. It wins over every variable but those with a secret or a certificate. */
export async function findSettings(machine: Machine, chosen?: string): Promise<Settings> {
  const variables = fromVariables(machine);
  const wanted = chosen ?? variables.get('profile');
  if (wanted === undefined && variables.has('auth_url')) return variables;
  const clouds = memberOf(await findFile(machine, 'clouds', 'OS_CLIENT_CONFIG_FILE'), 'clouds');
  const names = clouds?.kind === 'map' ? [...clouds.entries.keys()] : [];
  const name = wanted ?? (names.length === 1 ? names[0] : undefined);
  if (name === undefined)
    throw new Error(
      names.length > 0
        ? `clouds.yaml has ${names.join(', ')}. Choose one with --os-cloud or OS_CLOUD`
        : 'there is no clouds.yaml and no OS_AUTH_URL. Source your openrc, or put clouds.yaml in ~/.config/openstack',
    );
  if (!names.includes(name)) {
    const hint =
      didYouMean(name, names) ?? (names.length > 0 ? `It has ${names.join(', ')}` : 'None was found');
    throw new Error(`clouds.yaml has no cloud "${name}". ${hint}`);
  }
  const own = flattened(memberOf(clouds, name));
  const secure = memberOf(await findFile(machine, 'secure', 'OS_CLIENT_SECURE_FILE'), 'clouds');
  const profile = new Map(own).get('profile');
  const vendors = profile ? memberOf(await findFile(machine, 'clouds-public'), 'public-clouds') : undefined;
  const filed = new Map([
    ...flattened(memberOf(vendors, profile ?? '')),
    ...own,
    ...flattened(memberOf(secure, name)),
  ]);
  const given = [...variables].filter(([key]) => chosen === undefined || SECRETS.includes(key));
  const bare = (text: string): string => text.replace(/(?:\/v3)?\/*$/, '');
  const [clash] =
    given.find(([key, value]) => PLACE.includes(key) && bare(filed.get(key) ?? value) !== bare(value)) ?? [];
  if (clash)
    throw new Error(
      `OS_${clash.toUpperCase()} and the cloud "${name}" of clouds.yaml disagree. Unset one, or pass --os-cloud`,
    );
  const hasSecret = SECRETS.some((key) => filed.has(key));
  // The password of an openrc that is for another cloud must not be sent to this one.
  const isForIt =
    bare(variables.get('auth_url') ?? filed.get('auth_url') ?? '') === bare(filed.get('auth_url') ?? '');
  const added = given.filter(([key]) =>
    SECRETS.includes(key) ? isForIt && !hasSecret : key === 'region_name',
  );
  return new Map([...[...variables].filter(([key]) => TLS.includes(key)), ...filed, ...added]);
}
