import { expect, test } from 'vitest';
import { hot, PROJECT, startApi } from './harness.ts';

test('a failure is data beside its reason, on stacks, resources and events', async () => {
  const { get, start, reaches } = startApi();
  const stack = await start('odd', {
    template: hot({ resources: { 'a.b': { type: 'app (1).yaml' } } }),
    files: {
      'app (1).yaml': `heat_template_version: 2021-04-16
resources:
  db: {type: OS::Heat::TestResource, properties: {fail: true}}`,
    },
  });
  await reaches(stack, 'CREATE_FAILED');
  const at = { file: 'app (1).yaml', line: 3, column: 3 };
  const failure = { code: 'action-failed', message: 'Test Resource failed db', path: ['a.b', 'db'], at };
  const shown = (await get(stack)).stack;
  expect(shown.failure).toEqual({ ...failure, action: 'CREATE' });
  expect(shown.stack_status_reason).toBe(
    'Resource CREATE failed: resources.a.b.resources.db (app (1).yaml:3:3): Test Resource failed db',
  );
  expect((await get(`${PROJECT}/stacks`)).stacks[0].failure).toEqual(shown.failure);
  const { resources } = await get(`${stack}/resources?nested_depth=1`);
  expect(resources.map((resource) => resource.failure)).toEqual([failure, { ...failure, path: ['db'] }]);
  const { events } = await get(`${stack}/events?sort_dir=asc`);
  expect(events.map((event) => event.failure)).toEqual([undefined, undefined, failure, shown.failure]);

  const { components, paths } = await get('/openapi.json');
  expect(Object.keys(components.schemas.Failure.properties)).toEqual(
    expect.arrayContaining(Object.keys(shown.failure)),
  );
  expect(JSON.stringify(paths['/v1/{project}/stacks'].get.responses[200])).toContain('schemas/Failure');
});

test('a pause at a hook, and its end, are data on events', async () => {
  const { call, get, start, reaches } = startApi();
  const stack = await start('held', {
    template: hot({ resources: { a: { type: 'OS::Heat::None' } } }),
    environment: { resource_registry: { resources: { a: { hooks: 'pre-create' } } } },
  });
  const hooks = async () =>
    (await get(`${stack}/events?sort_dir=asc`)).events.flatMap(({ hook }) => hook ?? []);
  await expect.poll(hooks).toHaveLength(1);
  await call('POST', `${stack}/resources/a/signal`, { unset_hook: 'pre-create' });
  await reaches(stack, 'CREATE_COMPLETE');
  expect(await hooks()).toEqual([false, true].map((cleared) => ({ name: 'pre-create', cleared })));
});
