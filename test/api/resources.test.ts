import { describe, expect, test } from 'vitest';
import { hot, idOf, linkOf, pluck, SHOP, startApi } from './harness.ts';

describe('resources', () => {
  test('are listed through nested stacks, and filtered', async () => {
    const api = startApi();
    const url = await api.create('shop', SHOP);
    const list = async (query) => (await api.get(`${url}/resources?${query}`)).resources;
    const expected = {
      '': 'app,db',
      'nested_depth=5': 'app,db,server',
      'nested_depth=1&type=Value': 'server',
      'name=db&status=CREATE_COMPLETE': 'db',
      'status=FAILED': '',
      'action=UPDATE': '',
    };
    for (const [query, names] of Object.entries(expected))
      expect(
        pluck(await list(query), 'resource_name')
          .sort()
          .join(),
        `?${query}`,
      ).toBe(names);
    const [server] = await list('nested_depth=1&name=server&with_detail=true');
    expect(server).toMatchObject({
      parent_resource: 'app',
      resource_path: ['app', 'server'],
      attributes: { value: 80 },
    });
    const [app] = await list('name=app');
    expect(linkOf(server, 'stack')).toBe(linkOf(app, 'nested'));
    expect((await api.get(linkOf(app, 'nested'))).stack.parent).toBe(idOf(url));
    expect(await api.refusal('GET', `${url}/resources?colour=red`)).toBe('400 HTTPBadRequest');
  });

  test('are shown with attributes and metadata', async () => {
    const api = startApi();
    const url = await api.create('shop', SHOP);
    expect((await api.get(`${url}/resources/db?with_attr=absent`)).resource).toMatchObject({
      logical_resource_id: 'db',
      resource_type: 'OS::Heat::TestResource',
      resource_status: 'CREATE_COMPLETE',
      required_by: ['app'],
      attributes: { output: 'few', absent: null },
    });
    expect(await api.get(`${url}/resources/db/metadata`)).toEqual({ metadata: { tier: 'data' } });
    for (const path of ['absent', 'absent/metadata'])
      expect(await api.refusal('GET', `${url}/resources/${path}`)).toBe('404 ResourceNotFound');
  });

  test('are reached by their links, whatever their names', async () => {
    const names = ['a b', '100%', '%41', 'a?b#c', 'é😀', 'events', 'a\r\nb', '__proto__'];
    const api = startApi();
    const resources = Object.fromEntries(names.map((name) => [name, { type: 'OS::Heat::None' }]));
    const url = await api.create('odd', { template: hot({ resources }) });
    const listed = (await api.get(`${url}/resources`)).resources;
    const shown = await Promise.all(
      listed.map(async (item) => (await api.get(linkOf(item, 'self'))).resource),
    );
    expect(pluck(shown, 'resource_name').sort()).toEqual(names.toSorted());
  });

  test('are marked unhealthy', async () => {
    const api = startApi();
    const db = `${await api.create('shop', SHOP)}/resources/db`;
    await api.call('PATCH', db, { mark_unhealthy: true, resource_status_reason: 'It smokes' });
    expect((await api.get(db)).resource).toMatchObject({
      resource_status: 'CHECK_FAILED',
      resource_status_reason: 'It smokes',
    });
    for (const body of [{}, { mark_unhealthy: 'maybe' }, { mark_unhealthy: true, other: 1 }])
      expect(await api.refusal('PATCH', db, body)).toBe('400 HTTPBadRequest');
    expect(await api.refusal('POST', `${db}/signal`, {})).toBe('400 ResourceActionNotSupported');
  });

  test('show the hook that holds them, until a signal clears it', async () => {
    const api = startApi();
    const environment = { resource_registry: { resources: { db: { hooks: 'pre-create' } } } };
    const url = await api.start('shop', { ...SHOP, environment });
    await expect.poll(async () => (await api.get(`${url}/resources/db`)).resource.hook).toBe('pre-create');
    expect(await api.refusal('POST', `${url}/resources/db/signal`, { unset_hook: 'pre-delete' })).toBe(
      '400 InvalidBreakPointHook',
    );
    expect((await api.call('POST', `${url}/resources/db/signal`, { unset_hook: 'pre-create' })).status).toBe(
      200,
    );
    await api.reaches(url, 'CREATE_COMPLETE');
  });
});

describe('a signal URL', () => {
  const template = hot({
    resources: {
      handle: { type: 'OS::Heat::WaitConditionHandle' },
      wait: {
        type: 'OS::Heat::WaitCondition',
        properties: { handle: { get_resource: 'handle' }, timeout: 600, count: 2 },
      },
    },
    outputs: { data: { value: { get_attr: ['wait', 'data'] } } },
  });

  async function waitingStack() {
    const api = startApi();
    const url = await api.start('waits', { template });
    const command = async () =>
      (await api.get(`${url}/resources/handle?reveal=true`)).resource.attributes.curl_cli;
    await expect.poll(command).toContain('/v1/signal/');
    return { api, url, signal: /\/v1\/signal\/[^\s']+/.exec(await command())[0] };
  }

  test('takes POST and PUT, any content type and an empty body', async () => {
    const { api, url, signal } = await waitingStack();
    const form = { 'Content-Type': 'application/x-www-form-urlencoded' };
    expect((await api.call('POST', signal, '{"id": "a", "data": 1.0}', form)).status).toBe(200);
    expect((await api.call('PUT', signal)).status).toBe(200);
    await api.reaches(url, 'CREATE_COMPLETE');
    expect((await api.get(`${url}/outputs/data`)).output.output_value).toContain('"a": 1.0');
  });

  test('refuses a wrong token, another resource, bad JSON and a large body', async () => {
    const { api, signal } = await waitingStack();
    expect(await api.refusal('POST', `${signal}0`)).toBe('404 EntityNotFound');
    expect(await api.refusal('POST', signal.replace('/handle/', '/wait/'))).toBe('404 EntityNotFound');
    expect(await api.refusal('POST', signal, '{')).toBe('400 HTTPBadRequest');
    expect(await api.refusal('POST', signal, { data: 'x'.repeat(2 ** 20) })).toBe('413 RequestLimitExceeded');
    expect(await api.refusal('GET', signal)).toBe('405 HTTPMethodNotAllowed');
  });

  test("reaches no other project's stack, and dies with its own", async () => {
    const { api, url, signal } = await waitingStack();
    const twin = await api.start('waits', { template }, '/v1/other');
    expect(await api.refusal('POST', signal.replace(idOf(url), idOf(twin)))).toBe('404 EntityNotFound');
    await api.call('DELETE', url);
    await api.reaches(url, 'DELETE_COMPLETE');
    expect(await api.refusal('POST', signal)).toBe('404 EntityNotFound');
  });
});

describe('events', () => {
  async function shopEvents() {
    const api = startApi();
    const url = await api.create('shop', SHOP);
    const list = async (query) => (await api.get(`${url}/events?${query}`)).events;
    return { api, url, list };
  }

  const story = (events) =>
    events.map((event) => `${event.resource_name} ${event.resource_status.slice(7, 8)}`).join();

  test('come newest first, unless they are sorted, and are filtered', async () => {
    const { list } = await shopEvents();
    const expected = {
      '': 'shop C,app C,app I,db C,db I,shop I',
      'sort_keys=event_time': 'shop I,db I,db C,app I,app C,shop C',
      'sort_keys=resource_type': 'shop I,shop C,db I,db C,app I,app C',
      'resource_name=shop': 'shop C,shop I',
      'resource_name=db&limit=1': 'db C',
      'resource_status=COMPLETE&sort_dir=asc&limit=2': 'db C,app C',
      'resource_type=OS::Heat::Value&nested_depth=1': 'server C,server I',
      'resource_action=DELETE': '',
      'limit=0': '',
    };
    for (const [query, wanted] of Object.entries(expected))
      expect(story(await list(query)), `?${query}`).toBe(wanted);
  });

  test.each(['sort_dir=asc', 'sort_dir=desc', 'sort_keys=resource_type', 'resource_status=COMPLETE'])(
    'are paged across nested stacks with %s',
    async (order) => {
      const { list } = await shopEvents();
      const query = `nested_depth=2&${order}`;
      const paged = [];
      for (let page = await list(`${query}&limit=3`); page.length > 0;) {
        paged.push(...page);
        page = await list(`${query}&limit=3&marker=${page.at(-1).id}`);
      }
      expect(paged.length).toBeGreaterThan(3);
      expect(paged).toEqual(await list(query));
    },
  );

  test('have only the link to their stack when they are brief', async () => {
    const { list } = await shopEvents();
    const whole = await list('nested_depth=1');
    expect(await list('nested_depth=1&brief=true')).toEqual(
      whole.map((event) => ({ ...event, links: [{ rel: 'stack', href: linkOf(event, 'stack') }] })),
    );
  });

  test('are each shown at their own link', async () => {
    const { api, url, list } = await shopEvents();
    const events = await list('nested_depth=1');
    expect(pluck(events, 'resource_path')).toContainEqual(['app', 'server']);
    for (const event of events) {
      expect(linkOf(event, 'root_stack')).toBe(url);
      expect((await api.get(linkOf(event, 'self'))).event.id).toBe(event.id);
    }
    expect(story((await api.get(`${url}/resources/db/events`)).events)).toBe('db C,db I');
    expect(await api.refusal('GET', `${url}/resources/absent/events`)).toBe('404 HTTPNotFound');
    expect(await api.refusal('GET', `${url}/resources/db/events/${events[0].id}`)).toBe('404 HTTPNotFound');
  });
});
