// Images, flavors and Keystone's types. Their names are the whole cloud's, so on the lab each run has its own.
import { randomUUID } from 'node:crypto';
import { fromJs } from 'calor-engine';
import { expect, test } from 'vitest';
import { attr, cloudWorld, os, ref } from './cloud-world.ts';
import { LAB } from './lab.ts';

const unique = (name) => `${name}-${randomUUID().slice(0, 8)}`;
const isThere = (w, service, path, method = 'GET') =>
  w.cloud.request(service, method, path).then(
    () => true,
    (error) => (expect(error.status).toBe(404), false),
  );

const FORMATS = { disk_format: 'raw', container_format: 'bare' };
const imageAt = (location, more = {}) => os('Glance::WebImage', { location, ...FORMATS, ...more });

// A real Glance downloads nothing from loopback, and the lab reaches nothing else.
test.skipIf(LAB)('an image is complete, and protected, only once it has its data', async () => {
  const w = await cloudWorld();
  const more = { name: 'own', tags: ['a'], protected: true, active: false, extra_properties: { cores: 1 } };
  expect(await w.create({ image: imageAt('https://example.org/disk', more) })).toBe('CREATE_COMPLETE');
  expect(await w.shown('image')).toMatchObject({
    status: 'deactivated',
    protected: true,
    tags: ['a'],
    cores: '1',
  });
  expect(await w.create({ image: imageAt('https://example.org/missing', more) }, {}, 'bad')).toMatch(
    /Glance could not download the image: HTTP Error 404/,
  );
  expect(await w.act('delete', 'bad')).toBe('DELETE_COMPLETE');
  expect(w.fake.all('image', ({ name }) => name === 'own')).toHaveLength(1);
});

test('an image whose URL Glance refuses fails with the reason, and can be deleted', async () => {
  const w = await cloudWorld();
  const image = imageAt('gopher://example.invalid/disk', { name: unique('image'), protected: true });
  expect(await w.create({ image })).toMatch(/Glance answered 400: URI for web-download does not pass/);
  const path = `/images/${await w.id('image')}`;
  expect(await w.cloud.call('image', 'GET', path)).toMatchObject({ status: 'queued', tags: [] });
  expect(await w.act('delete')).toBe('DELETE_COMPLETE');
  expect(await isThere(w, 'image', path)).toBe(false);
});

test('an image is adopted, and changes in place', async () => {
  const w = await cloudWorld({ role: 'admin' });
  const name = unique('image');
  const { id } = await w.cloud.call('image', 'POST', '/images', {
    body: { name, ...FORMATS, visibility: 'private' },
  });
  const path = `/images/${id as string}`;
  await w.cloud.request('image', 'PUT', `${path}/file`, {
    body: 'disk',
    headers: { 'content-type': 'application/octet-stream' },
  });
  const image = (more = {}) => imageAt('https://example.invalid/disk', { name, ...more });
  const adopt = fromJs({ resources: { image: { type: 'OS::Glance::WebImage', resource_id: id } } });
  expect(await w.create({ image: image() }, { adopt })).toBe('ADOPT_COMPLETE');
  const project = os('Keystone::Project');
  const first = image({
    tags: ['a'],
    os_distro: 'debian',
    protected: true,
    extra_properties: { 'a/b': 1, hw_disk_bus: 'scsi' },
    visibility: 'shared',
    members: [ref('project')],
  });
  expect(await w.update({ project, image: first })).toBe('UPDATE_COMPLETE');
  expect(await w.shown('image')).toMatchObject({
    id,
    status: 'active',
    protected: true,
    tags: ['a'],
    'a/b': '1',
  });
  const members = () => w.cloud.list('image', `${path}/members`, 'members');
  expect(await members()).toMatchObject([{ member_id: await w.id('project') }]);
  expect(await w.act('check')).toBe('CHECK_COMPLETE');
  const second = image({ visibility: 'shared', active: false, extra_properties: { hw_disk_bus: 'virtio' } });
  expect(await w.update({ project, image: second })).toBe('UPDATE_COMPLETE');
  const shown = await w.shown('image');
  expect(shown).toMatchObject({
    id,
    status: 'deactivated',
    protected: false,
    tags: [],
    hw_disk_bus: 'virtio',
  });
  expect([shown.os_distro, shown['a/b'], await members()]).toEqual([undefined, undefined, []]);
  expect(await w.act('check')).toBe('CHECK_COMPLETE');
  expect(await w.act('delete')).toBe('DELETE_COMPLETE');
  expect(await isThere(w, 'image', path)).toBe(false);
});

test("a private flavor's projects and extra specs change in place", async () => {
  const w = await cloudWorld({ role: 'admin' });
  const name = unique('flavor');
  const stackOf = (more) => ({
    project: os('Keystone::Project'),
    flavor: os('Nova::Flavor', { name, ram: 64, vcpus: 1, is_public: false, ...more }),
  });
  const shows = { specs: attr('flavor', 'extra_specs'), open: attr('flavor', 'is_public') };
  expect(await w.create(stackOf({ extra_specs: { 'lab:a': 1, b: 'x' } }), { shows })).toBe('CREATE_COMPLETE');
  expect(await w.outputs()).toEqual({ specs: { 'lab:a': '1', b: 'x' }, open: false });
  const path = `/flavors/${await w.id('flavor')}`;
  const projects = () => w.cloud.list('compute', `${path}/os-flavor-access`, 'flavor_access');
  expect(await projects()).toMatchObject([{ tenant_id: w.connection.account }]);
  expect(await w.update(stackOf({ extra_specs: { b: 'y' }, tenants: [ref('project')] }), { shows })).toBe(
    'UPDATE_COMPLETE',
  );
  expect((await w.outputs()).specs).toEqual({ b: 'y' });
  expect(await projects()).toMatchObject([{ tenant_id: await w.id('project') }]);
  expect(await w.act('check')).toBe('CHECK_COMPLETE');
  await w.cloud.delete('compute', `${path}/os-extra_specs/b`);
  expect(await w.act('check')).toMatch(/^CHECK_FAILED.*extra_specs/);
  expect(await w.act('delete')).toBe('DELETE_COMPLETE');
  expect(await isThere(w, 'compute', path)).toBe(false);
});

test('projects, users, groups and roles change in place, and a role that was taken away is given again', async () => {
  const w = await cloudWorld({ role: 'admin' });
  const name = unique('team');
  const roles = [{ role: ref('role'), project: ref('project') }];
  const rest = { role: os('Keystone::Role'), group: os('Keystone::Group', { roles }) };
  const first = {
    ...rest,
    project: os('Keystone::Project', { name, tags: ['a'], description: 'Ours' }),
    user: os('Keystone::User', {
      password: 'first-password',
      email: 'a@example.org',
      default_project: ref('project'),
      groups: [ref('group')],
      roles,
    }),
  };
  expect(await w.create(first, { shows: { project: attr('project') } })).toBe('CREATE_COMPLETE');
  expect(await w.outputs()).toEqual({
    project: { name, domain_id: 'default', parent_id: 'default', enabled: true, is_domain: false },
  });
  const [project, user, group, role] = await Promise.all(['project', 'user', 'group', 'role'].map(w.id));
  const paths = [
    `/groups/${group}/users/${user}`,
    `/projects/${project}/users/${user}/roles/${role}`,
    `/domains/default/groups/${group}/roles/${role}`,
    `/projects/${project}/groups/${group}/roles/${role}`,
  ];
  const granted = () => Promise.all(paths.map((path) => isThere(w, 'identity', path, 'HEAD')));
  expect(await granted()).toEqual([true, true, false, true]);
  // The user's role moves to a resource of its own.
  const second = {
    ...rest,
    project: os('Keystone::Project', { name }),
    user: os('Keystone::User'),
    given: os('Keystone::UserRoleAssignment', {
      user: ref('user'),
      roles: [{ role: ref('role'), project: `${name}{Default}` }],
    }),
    wide: os('Keystone::GroupRoleAssignment', {
      group: ref('group'),
      roles: [{ role: ref('role'), domain: 'default' }],
    }),
  };
  expect(await w.plan(second)).toEqual({
    project: 'update',
    user: 'update',
    given: 'create',
    wide: 'create',
  });
  expect(await w.update(second)).toBe('UPDATE_COMPLETE');
  expect(await granted()).toEqual([false, true, true, true]);
  expect(await w.shown('project')).toMatchObject({ tags: [], description: '' });
  const shown = await w.shown('user');
  expect([shown.email ?? null, shown.default_project_id ?? null]).toEqual([null, null]);
  expect(await w.act('check')).toBe('CHECK_COMPLETE');
  await w.cloud.delete('identity', paths[1]);
  expect(await w.act('check')).toMatch(/^CHECK_FAILED.*roles/);
  expect(await w.update(second)).toBe('UPDATE_COMPLETE');
  expect(await granted()).toEqual([false, true, true, true]);
  expect(await w.act('delete')).toBe('DELETE_COMPLETE');
  for (const path of [`/projects/${project}`, `/users/${user}`, `/groups/${group}`, `/roles/${role}`])
    expect(await isThere(w, 'identity', path)).toBe(false);
});

test('a role that a user had before the stack stays after it, and a name that is taken is not taken over', async () => {
  const w = await cloudWorld({ role: 'admin' });
  const made = async (one) =>
    (
      await w.cloud.call('identity', 'POST', `/${one}s`, {
        body: { [one]: { name: unique(one), domain_id: 'default' } },
      })
    )[one];
  const [project, user] = [await made('project'), await made('user')];
  const pathOf = async (name) =>
    `/projects/${project.id}/users/${user.id}/roles/${(await w.cloud.list('identity', '/roles', 'roles', { name }))[0].id as string}`;
  const paths = [await pathOf('reader'), await pathOf('member')];
  await w.cloud.request('identity', 'PUT', paths[0]);
  const roles = ['reader', 'member'].map((role) => ({ role, project: project.name }));
  const given = os('Keystone::UserRoleAssignment', { user: `${user.name}{default}`, roles });
  const granted = () => Promise.all(paths.map((path) => isThere(w, 'identity', path, 'HEAD')));
  expect(await w.create({ given })).toBe('CREATE_COMPLETE');
  expect(await granted()).toEqual([true, true]);
  expect(await w.create({ twin: os('Keystone::Project', { name: project.name }) }, {}, 'twin')).toMatch(
    /Keystone answered 409/,
  );
  expect([await w.act('delete'), await w.act('delete', 'twin')]).toEqual([
    'DELETE_COMPLETE',
    'DELETE_COMPLETE',
  ]);
  expect(await granted()).toEqual([true, false]);
  for (const path of [`/projects/${project.id}`, `/users/${user.id}`])
    await w.cloud.request('identity', 'DELETE', path);
});
