import { describe, expect, test } from 'vitest';
import { systemClock } from '../../shared/store/system.ts';
import { EMPTY, hot, idOf, ORIGIN, pluck, PROJECT, SHOP, startApi } from './harness.ts';

const STACKS = `${PROJECT}/stacks`;

describe('a stack', () => {
  test('is shown with its settings, outputs and masked parameters', async () => {
    const api = startApi();
    const url = await api.create('shop', {
      ...SHOP,
      tags: 'a,b',
      timeout_mins: '7',
      disable_rollback: 'False',
    });
    expect(url).toBe(`${ORIGIN}${STACKS}/shop/${idOf(url)}`);
    expect((await api.get(url)).stack).toMatchObject({
      id: idOf(url),
      stack_name: 'shop',
      description: 'A shop.',
      template_description: 'A shop.',
      creation_time: expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/),
      updated_time: null,
      parent: null,
      tags: ['a', 'b'],
      timeout_mins: 7,
      disable_rollback: false,
      links: [{ href: url, rel: 'self' }],
      parameters: { rows: 'few', password: '******', 'OS::stack_name': 'shop' },
      outputs: [
        { output_key: 'rows', output_value: 'few', description: 'How many.' },
        { output_key: 'password', description: 'No description given', secret: true },
      ],
    });
    expect((await api.get(`${url}?resolve_outputs=False&resolve_outputs=False`)).stack).not.toHaveProperty(
      'outputs',
    );
    expect(pluck((await api.get(`${url}/outputs`)).outputs, 'output_key')).toEqual(['rows', 'password']);
    expect((await api.get(`${url}/outputs/rows`)).output.output_value).toBe('few');
    expect(await api.refusal('GET', `${url}/outputs/absent`)).toBe('404 NotFound');
    expect(await api.get(`${url}/template?reveal=true`)).toEqual(SHOP.template);
    expect(JSON.parse((await api.get(`${url}/files`))['app.yaml'])).toEqual(SHOP.files['app.yaml']);
  });

  test('is found by name, ID or ARN, through a redirect that keeps the query', async () => {
    const api = startApi();
    const url = await api.create('shop', EMPTY);
    const arn = encodeURIComponent(`arn:openstack:heat::default:stacks/shop/${idOf(url)}`);
    for (const identity of ['shop', idOf(url), arn]) {
      for (const [method, below] of [
        ['GET', ''],
        ['DELETE', ''],
        ['GET', '/events?limit=1'],
        ['POST', '/actions'],
      ]) {
        const reply = await api.call(method, `${STACKS}/${identity}${below}`);
        expect([reply.status, reply.headers.get('Location')]).toEqual([302, url + below]);
      }
    }
    expect(await api.refusal('GET', `${STACKS}/other/${idOf(url)}`)).toBe('404 EntityNotFound');
    expect(await api.refusal('GET', `${STACKS}/shop/shop`)).toBe('404 EntityNotFound');
  });

  test('keeps every digit, 1.0 and the order of keys, there and back', async () => {
    const api = startApi();
    const value = '{"b":1.0,"10":12345678901234567890123,"2":1e+100,"__proto__":[1]}';
    const template = `{"heat_template_version":"2021-04-16","parameters":{"p":{"type":"json"}},
      "outputs":{"given":{"value":{"get_param":"p"}},"written":{"value":${value}}}}`;
    const reply = await api.call(
      'POST',
      STACKS,
      `{"stack_name":"s","template":${template},"parameters":{"p":${value}}}`,
    );
    const url = reply.headers.get('Location');
    await api.reaches(url, 'CREATE_COMPLETE');
    for (const part of ['outputs/given', 'outputs/written', 'template', 'environment'])
      expect((await api.call('GET', `${url}/${part}`)).text).toContain(value);
  });

  test('keeps its parameters through a PATCH, unless they are cleared, and loses them to a PUT', async () => {
    const api = startApi();
    const url = await api.create('shop', { ...SHOP, parameters: { rows: 'many' } });
    const rowsAfter = async (method, body) => {
      expect((await api.call(method, url, body)).status).toBe(202);
      await api.reaches(url, 'UPDATE_COMPLETE');
      return (await api.get(`${url}/outputs/rows`)).output.output_value;
    };
    expect(await rowsAfter('PATCH', { template: null, environment: {}, files: {}, parameters: {} })).toBe(
      'many',
    );
    expect(await rowsAfter('PATCH', { clear_parameters: ['rows'] })).toBe('few');
    expect(await rowsAfter('PATCH', { environment: 'parameters: {rows: some}' })).toBe('some');
    expect(await rowsAfter('PUT', SHOP)).toBe('few');
    expect(await api.refusal('PUT', url, {})).toBe('400 HTTPBadRequest');
  });

  test('is still shown by its ID once deleted, and gives up its name', async () => {
    const api = startApi();
    const url = await api.create('shop', SHOP);
    expect(await api.refusal('POST', STACKS, { stack_name: 'shop', ...EMPTY })).toBe('409 StackExists');
    expect(await api.call('DELETE', url)).toMatchObject({ status: 204, text: '' });
    await api.reaches(url, 'DELETE_COMPLETE');
    expect((await api.get(url)).stack.deletion_time).not.toBeNull();
    expect(await api.refusal('GET', `${STACKS}/shop`)).toBe('404 EntityNotFound');
    expect(await api.refusal('DELETE', url)).toBe('404 EntityNotFound');
  });

  test('is adopted from what abandoning it gave', async () => {
    const api = startApi();
    const url = await api.create('shop', { ...SHOP, parameters: { rows: 'many' } });
    const physicalId = async (stack) =>
      (await api.get(`${stack}/resources/db`)).resource.physical_resource_id;
    const before = await physicalId(url);
    const exported = await api.get(`${url}/export`);
    const abandoned = await api.call('DELETE', `${url}/abandon`);
    expect(abandoned.body.resources).toEqual(exported.resources);
    const adopted = await api.start('again', {
      adopt_stack_data: abandoned.text,
      environment: {},
      parameters: {},
    });
    await api.reaches(adopted, 'ADOPT_COMPLETE');
    expect(await physicalId(adopted)).toBe(before);
    expect((await api.get(adopted)).stack.parameters.rows).toBe('many');
  });

  test('is created from a URL that the host can fetch, and from relative files', async () => {
    const files = { 's3://b/dir/top.yaml': SHOP.template, 's3://b/dir/app.yaml': SHOP.files['app.yaml'] };
    const api = startApi({ remoteFiles: { fetch: async (url) => JSON.stringify(files[url]) } });
    await api.create('fetched', { template_url: 's3://b/dir/top.yaml' });
    await api.create('relative', {
      template: SHOP.template,
      template_name: 'dir/top.yaml',
      relative_files: true,
      files: { 'dir/app.yaml': SHOP.files['app.yaml'] },
    });
    expect(pluck((await api.get(STACKS)).stacks, 'description')).toEqual(['A shop.', 'A shop.']);
  });

  test('takes one action at a time', async () => {
    const api = startApi();
    const url = await api.create('shop', SHOP);
    for (const action of ['suspend', 'resume', 'check']) {
      expect(await api.call('POST', `${url}/actions`, { [action]: null })).toMatchObject({
        status: 200,
        text: 'null',
      });
      await api.reaches(url, `${action.toUpperCase()}_COMPLETE`);
    }
    for (const body of [{}, { constructor: null }, { suspend: null, check: null }])
      expect(await api.refusal('POST', `${url}/actions`, body)).toBe('400 HTTPBadRequest');
    expect(await api.refusal('POST', `${url}/actions`, { cancel_update: null })).toBe('400 NotSupported');
  });

  test.each([
    ['cancel_update', 'ROLLBACK_COMPLETE'],
    ['cancel_without_rollback', 'UPDATE_FAILED'],
  ])('answers %s with %s', async (action, status) => {
    const api = startApi();
    const url = await api.create('s', EMPTY);
    const template = hot({ resources: { held: { type: 'OS::Heat::None' } } });
    const environment = { resource_registry: { resources: { held: { hooks: 'pre-create' } } } };
    await api.call('PUT', url, { template, environment });
    expect((await api.call('POST', `${url}/actions`, { [action]: null })).status).toBe(200);
    await api.reaches(url, status);
  });

  test('goes back to a snapshot', async () => {
    const api = startApi();
    const url = await api.create('shop', SHOP);
    const { body: made } = await api.call('POST', `${url}/snapshots`, { name: 'first' });
    await api.reaches(url, 'SNAPSHOT_COMPLETE');
    const one = `${url}/snapshots/${made.id}`;
    const { snapshot } = await api.get(one);
    expect(snapshot).toMatchObject({ name: 'first', status: 'COMPLETE', data: { name: 'shop' } });
    expect(await api.get(`${url}/snapshots`)).toEqual({ snapshots: [snapshot] });
    await api.call('PATCH', url, { parameters: { rows: 'many' } });
    await api.reaches(url, 'UPDATE_COMPLETE');
    expect((await api.call('POST', `${one}/restore`)).status).toBe(202);
    await api.reaches(url, 'RESTORE_COMPLETE');
    expect((await api.get(`${url}/outputs/rows`)).output.output_value).toBe('few');
    expect((await api.call('DELETE', one)).status).toBe(204);
    expect(await api.refusal('GET', one)).toBe('404 NotFound');
  });
});

describe('the list of stacks', () => {
  async function threeStacks() {
    // No two stacks may be created in the same millisecond.
    let last = 0;
    const api = startApi({ clock: { ...systemClock, now: () => (last = Math.max(last + 1, Date.now())) } });
    const b = await api.create('b', { ...SHOP, tags: ['x', 'y'] });
    const c = await api.create('c', { ...EMPTY, tags: ['x'] });
    await api.create('a', EMPTY);
    const names = async (query) => pluck((await api.get(`${STACKS}?${query}`)).stacks, 'stack_name').join();
    return { api, b, c, names };
  }

  test('is filtered and sorted', async () => {
    const { b, names } = await threeStacks();
    const expected = {
      '': 'a,c,b',
      'sort_dir=asc': 'b,c,a',
      'sort_keys=stack_name': 'a,b,c',
      'sort_keys=stack_status&sort_keys=stack_name&sort_dir=desc': 'c,b,a',
      'name=a&name=b': 'a,b',
      [`id=${idOf(b)}`]: 'b',
      'status=CREATE_COMPLETE&action=CREATE': 'a,c,b',
      'status=FAILED': '',
      'tags=x,y': 'b',
      'tags_any=y,z': 'b',
      'not_tags=x,y': 'a,c',
      'not_tags_any=x,y': 'a',
      'limit=0': '',
      'tenant=other': '',
    };
    for (const [query, wanted] of Object.entries(expected))
      expect(await names(query), `?${query}`).toBe(wanted);
    expect(await names(`show_nested=true&owner_id=${idOf(b)}`)).toMatch(/^b-app-\w+$/);
  });

  test('is paged, even past a marker that has been deleted', async () => {
    const { api, c, names } = await threeStacks();
    const first = await api.get(`${STACKS}?limit=2&with_count=true`);
    expect([pluck(first.stacks, 'stack_name'), first.count]).toEqual([['a', 'c'], 3]);
    await api.call('DELETE', c);
    await api.reaches(c, 'DELETE_COMPLETE');
    const second = await api.get(first.links[0].href);
    expect([pluck(second.stacks, 'stack_name'), second.links]).toEqual([['b'], undefined]);
    expect(await names('show_deleted=true')).toBe('a,c,b');
  });
});
