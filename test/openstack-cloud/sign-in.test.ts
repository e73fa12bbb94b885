import { execFileSync } from 'node:child_process';
import { createServer } from 'node:https';
import { expect, onTestFinished, test } from 'vitest';
import { connectToOpenStack } from '../../shared/builtins/openstack/sign-in/connect.ts';
import { HOT, workspaces } from '../cli/calor.ts';
import { fakeCloud } from './fake/index.ts';

const workspace = workspaces();

async function listening(...how) {
  const fake = fakeCloud();
  onTestFinished(await fake.listen(...how));
  const projectOf = (name) => fake.all('project', (one) => one.name === name)[0].id;
  const entry = (name, more = '') =>
    `  ${name}:\n    auth: {auth_url: "${fake.url}/identity", username: ${name}, project_name: ${name}${more}}\n`;
  return { fake, projectOf, entry, url: `${fake.url}/identity` };
}

const connect = (files, env = {}, options = {}) =>
  connectToOpenStack(options, { env, home: '/home/u', read: async (file) => files[file] });
const accountOf = async (...given) => (await connect(...given)).account;
const PASSWORD = ', password: secret';

test('the cloud of clouds.yaml is the one that the option names, else OS_CLOUD, else the only one', async () => {
  const { entry, projectOf } = await listening();
  const files = {
    '/home/u/.config/openstack/clouds.yaml': `clouds:\n${entry('demo', PASSWORD)}${entry('other', PASSWORD)}`,
  };
  expect(await accountOf(files, { OS_CLOUD: 'demo' }, { cloud: 'other' })).toBe(projectOf('other'));
  expect(await accountOf(files, { OS_CLOUD: 'demo' })).toBe(projectOf('demo'));
  expect(await accountOf({ ...files, 'clouds.yml': `clouds:\n${entry('other', PASSWORD)}` })).toBe(
    projectOf('other'),
  );
  await expect(connect(files)).rejects.toThrow('clouds.yaml has demo, other. Choose one');
  await expect(connect(files, { OS_CLOUD: 'dmeo' })).rejects.toThrow(/no cloud "dmeo".*demo/);
  await expect(connect(files, { OS_CLOUD: 'demo', OS_PROJECT_NAME: 'other' })).rejects.toThrow(
    'OS_PROJECT_NAME and the cloud "demo" of clouds.yaml disagree',
  );
  await expect(connect({})).rejects.toThrow('there is no clouds.yaml and no OS_AUTH_URL');
});

test('a password may be in secure.yaml or OS_PASSWORD, is taken as written, and is never shown', async () => {
  const { fake, entry, projectOf } = await listening();
  fake.all('user')[0].password = '0123';
  const files = { 'clouds.yaml': `clouds:\n${entry('demo')}` };
  const secure = (password) => ({
    ...files,
    '/etc/openstack/secure.yaml': `clouds:\r\n  demo:\r\n    auth:\r\n      password: ${password}\r\n`,
  });
  expect(await accountOf(secure('0123'))).toBe(projectOf('demo'));
  expect(await accountOf(files, { OS_PASSWORD: '0123' })).toBe(projectOf('demo'));
  await expect(connect(files)).rejects.toThrow('its password is missing');
  const foreign = { OS_AUTH_URL: 'http://127.0.0.1:1/v3', OS_PASSWORD: '0123' };
  await expect(connect(files, foreign, { cloud: 'demo' })).rejects.toThrow('its password is missing');
  await expect(connect(secure('wrong'))).rejects.toThrow('does not accept these credentials');
  for (const password of ['*hunter2', '!hunter2', '@hunter2', '"hunter2', '{hunter2', 'a: hunter2']) {
    const { message } = await connect(secure(password)).catch((error) => error);
    expect(message).toMatch(/^\/etc\/openstack\/secure.yaml:[45]: |needs quotes/);
    expect(message).not.toContain('hunter2');
  }
});

test('an openrc signs in with a password, an application credential or a token', async () => {
  const { fake, url, projectOf } = await listening();
  fake.add('application_credential', { id: 'abc', secret: 'xyz', user: fake.all('user')[1] });
  const password = {
    OS_AUTH_URL: `${url}/v3/\r`,
    OS_USERNAME: 'demo\r',
    OS_PASSWORD: 'secret\r',
    OS_TENANT_NAME: 'demo',
    OS_INTERFACE: 'publicURL',
  };
  expect(await accountOf({}, password)).toBe(projectOf('demo'));
  const credential = {
    OS_AUTH_TYPE: 'v3applicationcredential',
    OS_APPLICATION_CREDENTIAL_ID: 'abc',
    OS_APPLICATION_CREDENTIAL_SECRET: 'xyz',
  };
  expect(await accountOf({}, { OS_AUTH_URL: url, ...credential })).toBe(projectOf('other'));
  const [token] = fake.tokens.keys();
  expect(await accountOf({}, { OS_AUTH_URL: url, OS_TOKEN: token })).toBe(projectOf('demo'));
  expect(await accountOf({}, { OS_AUTH_URL: url, OS_TOKEN: token, OS_PROJECT_NAME: 'demo' })).toBe(
    projectOf('demo'),
  );
  await expect(connect({}, { OS_AUTH_URL: url, OS_AUTH_TYPE: 'v3oidcpassword' })).rejects.toThrow(
    'Use an application credential',
  );
});

test('a cloud with several regions needs one to be named', async () => {
  const { fake, entry } = await listening();
  fake.regions = ['north', 'south'];
  const files = (more = '') => ({ 'clouds.yaml': `clouds:\n${entry('demo', PASSWORD)}${more}` });
  await expect(connect(files())).rejects.toThrow('it has the regions north, south');
  await expect(connect(files('    region_name: east'))).rejects.toThrow(
    'it has no region "east", only north, south',
  );
  expect((await connect(files('    regions: [south, north]'))).region).toBe('south');
  expect((await connect(files('    region_name: south'), { OS_REGION_NAME: 'north' })).region).toBe('north');
});

test('a certificate is checked, against the CA file if there is one', async () => {
  const folder = workspace();
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=fake -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out ca.pem`;
  execFileSync('openssl', request.split(' '), { cwd: folder.folder, stdio: 'ignore' });
  const [cert, key] = [folder.read('ca.pem'), folder.read('key.pem')];
  const { entry, projectOf } = await listening((handle) => createServer({ cert, key }, handle), 'https');
  const files = (more = '') => ({
    'clouds.yaml': `clouds:\n${entry('demo', PASSWORD)}${more}`,
    '/home/u/ca.pem': cert,
  });
  await expect(connect(files())).rejects.toThrow(/self.signed certificate/);
  await expect(connect(files('    cacert: none.pem'))).rejects.toThrow(
    'its cacert is none.pem, and there is no such file',
  );
  expect(await accountOf(files('    cacert: ~/ca.pem'))).toBe(projectOf('demo'));
  expect(await accountOf(files(), { OS_CACERT: '/home/u/ca.pem' })).toBe(projectOf('demo'));
  expect(await accountOf(files('    verify: false'))).toBe(projectOf('demo'));
});

test('the command deploys to the cloud that it is given, and a stack refuses the credentials of another project', async () => {
  const { fake, entry, projectOf } = await listening();
  const folder = workspace({
    'clouds.yaml': `clouds:\n${entry('demo', PASSWORD)}${entry('other', PASSWORD)}`,
    'top.yaml': `${HOT}parameters:\n  outside: {type: string, default: public, constraints: [custom_constraint: neutron.network]}\nresources:\n  router: {type: OS::Neutron::Router, properties: {external_gateway_info: {network: {get_param: outside}}}}\n`,
  });
  const env = Object.fromEntries(
    Object.keys(process.env).flatMap((name) => (name.startsWith('OS_') ? [[name, undefined]] : [])),
  );
  const run = (words) => folder.start(words, '.', { env }).ended;
  const made = await run('up web top.yaml --os-cloud demo');
  expect(made).toMatchObject({ status: 0, stderr: expect.not.stringContaining('warning') });
  expect(fake.all('router')).toMatchObject([{ project_id: projectOf('demo') }]);
  expect(await run('down web --yes --os-cloud other')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`these credentials are of ${projectOf('other')}`),
  });
  expect((await run('down web --yes --os-cloud demo')).status).toBe(0);
  expect(fake.all('router')).toEqual([]);
});
