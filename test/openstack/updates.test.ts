// What a plan says of a change to a server.
import { expect, test } from 'vitest';
import { awsHost } from '../resources/aws/stacks.ts';
import { attr, bootsFrom, hot, network, ON_AWS, os, ref, server } from './templates.ts';

const REHEARSAL = { ...ON_AWS, simulate: true };
const VOLUME = 'vol-0123456789abcdef0';
const REST = { ...network('own', '10.0.0.0/24'), port: os('Neutron::Port', { network: ref('own') }) };

async function planned(before: object, after: object) {
  const demo = awsHost().stack();
  await demo.create(hot(before), REHEARSAL);
  const plan = await (
    await demo.current()
  ).plan({ template: { file: 'top.yaml', text: hot(after) }, ...REHEARSAL });
  const lines = plan.resources
    .filter(({ change }) => change !== 'none')
    .map(({ name, change, destroys = [], cause = '' }) =>
      [name, change, ...destroys, change === 'refuse' ? cause : ''].join(' ').trim(),
    );
  return lines.join('\n');
}

const [first, second] = [{ network: 'private' }, { network: ref('own') }];
const given = (more: object) => ({ block_device_mapping_v2: [{ volume_id: VOLUME, ...more }] });

test.each([
  [{}, { image: 'other' }, /^a update its root disk$/],
  [{ image_update_policy: 'REPLACE' }, { image: 'other' }, /^a replace$/],
  [{}, { user_data: 'new' }, /^a replace$/],
  [{ user_data_update_policy: 'REBUILD' }, { user_data: 'new' }, /^a update its root disk$/],
  [{ user_data_update_policy: 'IGNORE' }, { user_data: 'new' }, /^a update$/],
  [{ scheduler_hints: { same_host: 'x' } }, { scheduler_hints: {} }, /^a update$/],
  [{}, { scheduler_hints: { group: 'x' } }, /^a replace$/],
  [{ networks: [first] }, { networks: [first, second] }, /^a update$/],
  [{ networks: [first] }, { networks: [{ uuid: 'private' }] }, /^a update$/],
  [{ networks: [first] }, { networks: [second] }, /^a refuse EC2 cannot change the first/],
  [{ networks: [first] }, { networks: [second], user_data: 'new' }, /^a replace$/],
  [{ networks: [{ port: ref('port') }] }, { user_data: 'new' }, /^a refuse .*delete-first/],
  [{ networks: [{ ...second, fixed_ip: '10.0.0.9' }] }, { user_data: 'new' }, /^a refuse .*delete-first/],
  [given({}), { user_data: 'new' }, /^a refuse .*delete-first/],
  [given({ delete_on_termination: true }), { user_data: 'new' }, /^a refuse .*would take with it a volume/],
  [bootsFrom(VOLUME), { user_data: 'new' }, /^a refuse .*delete-first/],
  [bootsFrom(VOLUME), { image: 'other' }, /^a update$/],
  [bootsFrom(VOLUME), { user_data_update_policy: 'REBUILD', user_data: 'new' }, /^a refuse .*put aside/],
  [
    bootsFrom(VOLUME, { delete_on_termination: true }),
    { user_data: 'new' },
    /^a refuse .*would take with it/,
  ],
  [given({}), { image: undefined }, /^a refuse .*delete-first/],
])('a server with %j that gets %j', async (before, after, expected) => {
  expect(
    await planned({ ...REST, a: server(before) }, { ...REST, a: server({ ...before, ...after }) }),
  ).toMatch(expected);
});

test('an update in place of a port or a server puts nothing that reads it in doubt', async () => {
  const resources = (name: string) => ({
    ...REST,
    port: os('Neutron::Port', { network: ref('own'), name }),
    a: server({ name, networks: [{ port: ref('port') }], user_data: attr('port', 'mac_address') }),
    b: server({ user_data: attr('a', 'first_address') }),
  });
  expect((await planned(resources('one'), resources('two'))).split('\n').sort()).toEqual([
    'a update',
    'port update',
  ]);
});
