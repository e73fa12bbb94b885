// A race that the simulation reaches too seldom to guard: a caller that acts on what it read long ago.
import { expect, test } from 'vitest';
import { Store } from '../../shared/store/store.ts';
import { memoryHost } from '../support/host.ts';
import { VirtualClock } from '../support/virtual-clock.ts';

const TEXT =
  'heat_template_version: 2021-04-16\nresources: {pause: {type: OS::Heat::Delay, properties: {min_wait: 600, actions: [CREATE]}}}';

async function stackUnderWay() {
  const { engine, workflows, options } = memoryHost({ clock: new VirtualClock() });
  const store = new Store(options);
  const stack = await engine.project('demo').create('site', { template: { file: 'site.yaml', text: TEXT } });
  await workflows.idle();
  return { workflows, store, stack, record: (await store.stack(stack.view.id))! };
}

test('a deleted stack does not get its name back', async () => {
  const { workflows, store, stack, record } = await stackUnderWay();
  await stack.delete();
  await workflows.idle();
  expect(await store.claimName(record)).toBe(false);
  expect(await store.stackIds('demo', 'names')).toEqual([]);
});
