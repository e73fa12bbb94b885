import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { cloudWorld, NETWORK, os, ref } from './cloud-world.ts';
import { LAB } from './lab.ts';

/** The most requests of this kind that the fake had at one time. */
function watch(fake, pattern) {
  const seen = { now: 0, most: 0 };
  fake.interceptors.push(async (call) => {
    if (!pattern.test(call)) return;
    seen.most = Math.max(seen.most, ++seen.now);
    for (let turn = 0; turn < 20; turn++) await setImmediate();
    seen.now--;
  });
  return seen;
}

test.skipIf(LAB)('a service gets at most 8 requests at a time, and Octavia one change', async () => {
  const w = await cloudWorld();
  const [volumes, balancers] = [watch(w.fake, /^POST \/volume/), watch(w.fake, /^(?:POST|DELETE) .*lbaas/)];
  const many = (count, member) => os('Heat::ResourceGroup', { count, resource_def: member });
  const resources = {
    ...NETWORK,
    volumes: many(12, os('Cinder::Volume', { size: 1 })),
    balancers: many(3, os('Octavia::LoadBalancer', { vip_subnet: ref('subnet') })),
  };
  expect(await w.create(resources)).toBe('CREATE_COMPLETE');
  await w.finish();
  expect([volumes.most, balancers.most]).toEqual([8, 1]);
});
