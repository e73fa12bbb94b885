// What holds for every route. The OpenAPI document lists them, so a new one is covered at once.
import { describe, expect, test } from 'vitest';
import { createApi } from '../../lambdas/heat/router.ts';
import { Unavailable } from '../../shared/store/unavailable.ts';
import { LIMITS } from '../../shared/values/limits.ts';
import { EMPTY, hot, idOf, linkOf, PROJECT, SHOP, startApi } from './harness.ts';

const STACKS = `${PROJECT}/stacks`;

async function operationsOf(api) {
  const { paths } = await api.get('/openapi.json');
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      ...operation,
      path,
      method: method.toUpperCase(),
    })),
  );
}

const fill = (path, segments) => path.replace(/\{(\w+)\}/g, (_, name) => segments[name] ?? 'x');

/** A stack with one of everything that a path can name. */
async function furnishedStack(api) {
  const url = await api.create('shop', SHOP);
  const snapshot = await api.call('POST', `${url}/snapshots`);
  await api.reaches(url, 'SNAPSHOT_COMPLETE');
  const [event] = (await api.get(`${url}/resources/db/events`)).events;
  const segments = {
    project: 'default',
    stack_name: 'shop',
    stack_id: idOf(url),
    resource_name: 'db',
    output_key: 'rows',
    event_id: event.id,
    snapshot_id: snapshot.body.id,
    type_name: 'OS::Heat::None',
    template_version: 'heat_template_version.wallaby',
  };
  return { url, segments };
}

describe('projects', () => {
  test("reach none of each other's stacks by any route", async () => {
    const api = startApi();
    const { url, segments } = await furnishedStack(api);
    const nested = linkOf((await api.get(`${url}/resources/app`)).resource, 'nested');
    const before = await api.get(`${url}/events?nested_depth=1`);
    const arn = (project) => encodeURIComponent(`arn:openstack:heat::${project}:stacks/shop/${idOf(url)}`);
    const identities = [
      {},
      { stack_name: nested.split('/').at(-2), stack_id: idOf(nested), resource_name: 'server' },
      ...[idOf(url), arn('default'), arn('other')].flatMap((id) => [{ stack_name: id }, { stack_id: id }]),
    ];
    const operations = (await operationsOf(api)).filter(({ path }) => path.includes('{stack_name}'));
    expect(operations.length).toBeGreaterThan(30);
    for (const { method, path } of operations) {
      for (const identity of identities) {
        const target = fill(path, { ...segments, ...identity, project: 'other' });
        expect(await api.refusal(method, target), `${method} ${target}`).toBe('404 EntityNotFound');
      }
    }
    const everything = `show_nested=true&show_deleted=true&tenant=default&marker=${idOf(url)}`;
    expect(await api.get(`/v1/other/stacks?${everything}`)).toEqual({ stacks: [] });
    expect(await api.get('/v1/other/stacks/detail')).toEqual({ stacks: [] });
    expect(await api.refusal('GET', '/v1/other/stacks?global_tenant=true')).toBe('403 Forbidden');
    expect(await api.get(`${url}/events?nested_depth=1`)).toEqual(before);
  });

  test("reach none of each other's snapshots or events through a stack of their own", async () => {
    const api = startApi();
    const { segments } = await furnishedStack(api);
    const own = await api.create('shop', SHOP, '/v1/other');
    for (const { method, path } of await operationsOf(api)) {
      if (!/\{(snapshot|event)_id\}/.test(path)) continue;
      const target = fill(path, { ...segments, project: 'other', stack_id: idOf(own) });
      expect((await api.call(method, target)).status, `${method} ${target}`).toBe(404);
    }
  });

  test('cannot be named "signal", whose paths need no credentials', async () => {
    const api = startApi();
    for (const { method, path } of await operationsOf(api)) {
      if (!path.includes('{project}')) continue;
      const { status } = await api.call(method, fill(path, { project: 'signal' }));
      expect(status, `${method} ${path}`).toBeOneOf([400, 404]);
    }
  });
});

describe('a mistake', () => {
  const ODD_VALUES = [
    '',
    'x',
    -1,
    1.5,
    1e30,
    true,
    [],
    [1],
    ['\0'],
    {},
    { '': null },
    { a: { b: [] } },
    '\ud800',
    'x'.repeat(5000),
  ];
  const ODD_TEXTS = [
    '',
    '%00',
    '%',
    '%FF',
    '-1',
    '99999999999999999999',
    '..%2F..',
    '__proto__',
    'x'.repeat(5000),
  ];

  test('in any path segment or query parameter is never a fault of the server', async () => {
    const api = startApi();
    const { segments } = await furnishedStack(api);
    for (const { method, path, parameters } of await operationsOf(api)) {
      for (const { name, in: place } of parameters) {
        for (const odd of ODD_TEXTS) {
          if (method === 'DELETE' && odd === '') continue;
          const target =
            place === 'path'
              ? fill(path, { ...segments, [name]: odd })
              : `${fill(path, segments)}?${name}=${odd}`;
          expect((await api.call(method, target)).status, `${method} ${target}`).not.toBe(500);
        }
      }
    }
  });

  test('in any member of a body is never a fault of the server', async () => {
    const api = startApi();
    const { segments } = await furnishedStack(api);
    let serial = 0;
    for (const { method, path, requestBody } of await operationsOf(api)) {
      if (!requestBody) continue;
      const { properties = { unset_hook: {} } } = requestBody.content['application/json'].schema;
      const good = () => (properties.template ? { stack_name: `s${serial++}`, ...SHOP } : {});
      const bodies = ODD_VALUES.flatMap((odd) => [
        odd,
        ...Object.keys(properties).map((name) => ({ ...good(), [name]: odd })),
      ]);
      for (const body of bodies) {
        const { status } = await api.call(method, fill(path, segments), JSON.stringify(body));
        expect(status, `${method} ${path} ${JSON.stringify(body)}: ${api.faults[0]?.stack}`).not.toBe(500);
      }
    }
  });

  const value = (expression) =>
    hot({ resources: { a: { type: 'OS::Heat::Value', properties: { value: expression } } } });

  test.each([
    ['HTTPBadRequest', { stack_name: null }],
    ['HTTPBadRequest', { template: null }],
    ['HTTPBadRequest', { template: 'a: [' }],
    ['HTTPBadRequest', { timeout_mins: -1 }],
    ['StackValidationFailed', { tags: ['a,b'] }],
    ['HTTPBadRequest', { adopt_stack_data: 'words' }],
    ['NotSupported', { files_container: 'box' }],
    ['StackValidationFailed', { stack_name: '9lives' }],
    ['InvalidTemplateVersion', { template: {} }],
    ['UnknownUserParameter', { parameters: { absent: 1 } }],
    ['UserParameterMissing', { template: hot({ parameters: { p: { type: 'string' } } }) }],
    ['InvalidTemplateReference', { template: value({ get_resource: 'b' }) }],
    ['CircularDependencyException', { template: value({ get_resource: 'a' }) }],
  ])('is a 400 %s for %j, and nothing is stored', async (type, mistake) => {
    const api = startApi();
    expect(await api.refusal('POST', STACKS, { stack_name: 's', ...EMPTY, ...mistake })).toBe(`400 ${type}`);
    expect(await api.get(`${STACKS}?show_deleted=true`)).toEqual({ stacks: [] });
  });

  test.each(['limit=x', 'limit=-1', 'limit=1&limit=2', 'sort_dir=up', 'show_deleted=1'])(
    'in ?%s is named',
    async (query) => {
      const { status, body } = await startApi().call('GET', `${STACKS}?${query}`);
      expect(status).toBe(400);
      expect(body.error.message).toContain(query.split('=')[0]);
    },
  );

  test("in the path or the method has Heat's error body", async () => {
    const api = startApi();
    expect((await api.call('GET', `${STACKS}/absent`)).body).toMatchObject({
      code: 404,
      title: 'Not Found',
      error: { type: 'EntityNotFound', message: 'The Stack (absent) could not be found.', traceback: null },
    });
    expect(await api.refusal('GET', '/v2')).toBe('404 HTTPNotFound');
    const reply = await api.call('PUT', STACKS);
    expect([reply.status, reply.headers.get('Allow')]).toEqual([405, 'GET, POST']);
    expect(await api.refusal('POST', STACKS, new Uint8Array([0x7b, 0xff]))).toBe('400 HTTPBadRequest');
  });

  test('of size is refused without reading the whole body', async () => {
    const { app } = startApi();
    const megabyte = new Uint8Array(2 ** 20).fill(0x20);
    const endless = () => new ReadableStream({ pull: (stream) => stream.enqueue(megabyte) });
    const silent = new ReadableStream();
    for (const init of [
      { body: endless() },
      { body: silent, headers: { 'Content-Length': `${LIMITS.bundleSize + 1}` } },
    ])
      expect((await app.request(STACKS, { method: 'POST', duplex: 'half', ...init })).status).toBe(413);
  });
});

test.each([
  [503, new Unavailable('table-7 is throttled')],
  [500, new TypeError('table-7 is not a function')],
])("a failure of the host is a %d whose cause goes only to the host's log", async (status, cause) => {
  const logged = [];
  const engine = { project: () => ({ stacks: () => Promise.reject(cause) }) };
  const reply = await createApi(engine, { onError: (error) => logged.push(error) }).request(STACKS);
  expect([reply.status, logged]).toEqual([status, [cause]]);
  expect(await reply.text()).not.toContain('table-7');
});

test("links start with the host's base URL", async () => {
  const app = createApi({}, { baseUrl: () => 'https://example.com/stage' });
  expect((await (await app.request('/')).json()).versions[0].links[0].href).toBe(
    'https://example.com/stage/v1/',
  );
});

test('the OpenAPI document names each operation once, and describes its inputs', async () => {
  const operations = await operationsOf(startApi());
  const byId = new Map(operations.map((operation) => [operation.operationId, operation]));
  expect(byId.size).toBe(operations.length);
  expect(byId.get('createStack').requestBody.content['application/json'].schema.required).toEqual([
    'stack_name',
  ]);
  expect(byId.get('listEvents').parameters).toContainEqual(
    expect.objectContaining({ name: 'marker', in: 'query' }),
  );
});
