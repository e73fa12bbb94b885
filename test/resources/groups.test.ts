import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { ChildView } from '../../shared/definition/resource-plugin.ts';
import { jsonText } from '../../shared/values/text.ts';
import { fromJs, toJs, type Value } from '../../shared/values/values.ts';
import { contextOf, Group, nested, plugin, siblingOf, type Stage } from './plugins.ts';

const resourceGroup = nested('OS::Heat::ResourceGroup');
const scalingGroup = nested('OS::Heat::AutoScalingGroup');
const scalingPolicy = plugin('OS::Heat::ScalingPolicy');

const member = (value: unknown) => ({ type: 'OS::Heat::Value', properties: { value } });
const indexed = (count: number, value: unknown = 'old', more = {}) => ({
  count,
  resource_def: member(value),
  ...more,
});
const scaled = (size: number | undefined, value = 'old', more = {}) => ({
  min_size: 0,
  max_size: 20,
  desired_capacity: size,
  resource: member(value),
  ...more,
});
const removing = (...resource_list: unknown[]) => ({ removal_policies: [{ resource_list }] });
const valuesOf = (group: Group) =>
  group.members.map(({ definition }) => toJs(definition.properties as Value));
const sketch = (stages: Stage[]) =>
  stages
    .map(({ created, updated, deleted }) =>
      [...created.map((name) => `+${name}`), ...updated, ...deleted.map((name) => `-${name}`)].join(' '),
    )
    .join(' | ');

function read(group: Group, name: string, ...path: unknown[]) {
  const child: ChildView = {
    id: 'id',
    name: 'child',
    members: async () => group.members,
    attribute: async (who, attribute, rest) => `${who}:${attribute}${jsonText(rest)}`,
  };
  const context = { ...contextOf(plugin('OS::Heat::None'), {}, { state: group.state }), child };
  return group.type.attribute?.(context, name, path.map(fromJs)).then(toJs);
}

describe('ResourceGroup', () => {
  test('puts the index into text at any depth, but not into keys', () => {
    const group = new Group(resourceGroup);
    group.apply(indexed(2, { 'k%index%': ['n%index%-%index%', 7] }));
    expect(valuesOf(group)[1]).toEqual({ value: { 'k%index%': ['n1-1', 7] } });
  });

  test('applies removal policies on create, accumulates them, and overwrites them in update mode', async () => {
    const group = new Group(resourceGroup);
    group.apply(indexed(2, 'old', removing(0)));
    expect(group.names).toEqual(['1', '2']);
    group.apply(indexed(2, 'old', removing('id-1', 'nobody')));
    expect(group.names).toEqual(['2', '3']);
    expect(await read(group, 'removed_rsrc_list')).toEqual(['0', '1']);
    group.apply(indexed(2, 'old', { ...removing('1'), removal_policies_mode: 'update' }));
    expect(group.names).toEqual(['0', '2']);
  });

  test('a member removed by its reference stays out for the whole of a rolling update', () => {
    const group = new Group(resourceGroup);
    group.apply(indexed(3));
    group.apply(indexed(3, 'new', { ...removing('id-0'), removal_policies_mode: 'update' }), {
      rolling_update: {},
    });
    expect(group.names).toEqual(['1', '2', '3']);
  });

  test('creates in batches with pauses between them', () => {
    const stages = new Group(resourceGroup).apply(indexed(5), {
      batch_create: { max_batch_size: 2, pause_time: 1.5 },
    });
    expect(sketch(stages)).toBe('+0 +1 | +2 +3 | +4');
    expect(stages.map(({ pause }) => pause)).toEqual([1.5, 1.5, undefined]);
  });

  // The batches that Heat 19 ran.
  test.each([
    [4, 4, 2, 0, '2 3 | 0 1'],
    [4, 4, 2, 3, '+4 3 | 1 2 | 0 -4'],
    [3, 5, 2, 1, '+3 +4 | 1 2 | 0'],
    [5, 3, 2, 1, '1 2 -3 -4 | 0'],
    [2, 2, 1, 5, '+2 | 1 | 0 | -2'],
  ])(
    'rolls from %i to %i members, %i at a time with %i in service',
    (from, to, max_batch_size, min_in_service, batches) => {
      const group = new Group(resourceGroup);
      group.apply(indexed(from));
      expect(
        sketch(group.apply(indexed(to, 'new'), { rolling_update: { max_batch_size, min_in_service } })),
      ).toBe(batches);
    },
  );

  test('a change of size alone happens at once', () => {
    const group = new Group(resourceGroup);
    group.apply(indexed(1));
    expect(sketch(group.apply(indexed(4), { rolling_update: {}, batch_create: {} }))).toBe('+1 +2 +3');
  });

  test.each([
    [['refs'], ['id-0', 'id-1']],
    [['refs', -1], 'id-1'],
    [['refs', 2], null],
    [['refs_map'], { 0: 'id-0', 1: 'id-1' }],
    [
      ['info', 'host'],
      ['0:info["host"]', '1:info["host"]'],
    ],
    [
      ['resource', 'info'],
      ['0:info[]', '1:info[]'],
    ],
    [['attributes', 'info', 0], { 0: '0:info[0]', 1: '1:info[0]' }],
  ])('answers the attribute %j', async ([name, ...path], expected) => {
    const group = new Group(resourceGroup);
    group.apply(indexed(2));
    expect(await read(group, String(name), ...path)).toEqual(expected);
  });
});

test.each(['ResourceGroup', 'AutoScalingGroup'])(
  'a rolling update of any %s keeps its policy and ends',
  (kind) => {
    const size = fc.nat(9);
    const property = fc.property(
      size,
      size,
      fc.integer({ min: 1, max: 5 }),
      size,
      (from, to, batch, inService) => {
        const policy = { max_batch_size: batch, min_in_service: inService };
        const isIndexed = kind === 'ResourceGroup';
        const group = new Group(isIndexed ? resourceGroup : scalingGroup);
        group.apply(isIndexed ? indexed(from + 1) : scaled(from + 1));
        const stages = isIndexed
          ? group.apply(indexed(to, 'new'), { rolling_update: policy })
          : group.apply(scaled(to, 'new', { rolling_updates: policy }));
        expect(valuesOf(group)).toEqual(Array.from({ length: to }, () => ({ value: 'new' })));
        for (const { created, updated, untouched } of stages) {
          expect(created.length + updated.length).toBeLessThanOrEqual(batch);
          expect(untouched).toBeGreaterThanOrEqual(Math.min(inService, from + 1, to));
        }
      },
    );
    fc.assert(property, { seed: 4, numRuns: 1000 });
  },
);

test('a chain makes each member wait for the one before, unless it is concurrent', () => {
  const waits = (concurrent: boolean) => {
    const chain = new Group(nested('OS::Heat::ResourceChain'));
    chain.apply({ resources: ['A', 'B', 'C'], concurrent });
    return chain.members.map(({ definition }) => definition.dependsOn);
  };
  expect(waits(false)).toEqual([[], ['0'], ['1']]);
  expect(waits(true)).toEqual([[], [], []]);
});

describe('AutoScalingGroup', () => {
  test('shrinks by its oldest members, down to a desired capacity of 0', async () => {
    const group = new Group(scalingGroup);
    group.apply(scaled(3));
    const [, , youngest] = group.names;
    group.apply(scaled(1));
    expect(group.names).toEqual([youngest]);
    expect(await read(group, 'resource.0.value')).toBe(`${youngest}:value[]`);
    group.apply(scaled(0));
    expect(await read(group, 'current_size')).toBe(0);
  });

  test('does not count a failed member, and makes another in its place', async () => {
    const group = new Group(scalingGroup);
    group.apply(scaled(2));
    const [, failed] = group.names;
    group.members = group.members.map((each) =>
      each.name === failed ? { ...each, status: 'FAILED' } : each,
    );
    expect(await read(group, 'current_size')).toBe(1);
    expect(group.apply(scaled(2))).toMatchObject([
      { deleted: [failed], untouched: 1, created: [expect.any(String)] },
    ]);
  });

  test('refuses a signal that no policy sent', () => {
    expect(() => scalingGroup.signal(contextOf(scalingGroup, scaled(1)), null)).toThrow('scaling policies');
  });
});

describe('ScalingPolicy', () => {
  /** Gives a function that signals the policy and returns the group's size. */
  function setUp(groupProperties: object, adjustment: object) {
    const group = new Group(scalingGroup);
    group.apply(groupProperties);
    const properties = {
      auto_scaling_group_id: 'id',
      adjustment_type: 'change_in_capacity',
      scaling_adjustment: 1,
      ...adjustment,
    };
    const sibling = async () => siblingOf(scalingGroup, groupProperties, { state: group.state });
    let state: Group['state'];
    const signal = async (seconds = 0, payload: unknown = null) => {
      const now = seconds * 1000;
      const sent = await scalingPolicy.signal(
        contextOf(scalingPolicy, properties, { state, now, sibling }),
        fromJs(payload),
      );
      state = sent.state ?? state;
      if (sent.forward) {
        const context = contextOf(scalingGroup, groupProperties, { state: group.state, now });
        const outcome = await scalingGroup.signal(context, sent.forward.payload);
        group.state = outcome.state ?? group.state;
        if (outcome.refresh) group.apply(groupProperties);
      }
      return group.names.length;
    };
    return { group, signal };
  }

  test.each([
    ['change_in_capacity', -3, undefined, 7],
    ['change_in_capacity', 50, undefined, 20],
    ['exact_capacity', 0, undefined, 0],
    ['percent_change_in_capacity', 25, undefined, 12],
    ['percent_change_in_capacity', -25, undefined, 8],
    ['percent_change_in_capacity', 1, undefined, 11],
    ['percent_change_in_capacity', -1, undefined, 9],
    ['percent_change_in_capacity', -10, 4, 6],
  ])(
    '%s by %d with the least step %s takes 10 members to %i',
    async (adjustment_type, scaling_adjustment, min_adjustment_step, size) => {
      expect(
        await setUp(scaled(10), { adjustment_type, scaling_adjustment, min_adjustment_step }).signal(),
      ).toBe(size);
    },
  );

  test("waits out the policy's cooldown", async () => {
    const { signal } = setUp(scaled(1, 'old'), { cooldown: 60 });
    expect([await signal(0), await signal(59), await signal(60)]).toEqual([2, 2, 3]);
  });

  test("waits out the group's cooldown, which starts at its creation", async () => {
    const { signal } = setUp(scaled(1, 'old', { cooldown: 60 }), {});
    expect([await signal(59), await signal(60), await signal(119), await signal(120)]).toEqual([1, 2, 2, 3]);
  });

  test('acts only on an alarm that is raised', async () => {
    const { signal } = setUp(scaled(1), {});
    expect([await signal(0, { current: 'ok' }), await signal(0, { state: 'ALARM' })]).toEqual([1, 2]);
  });

  test('a scaled size lasts until desired_capacity changes', async () => {
    const { group, signal } = setUp(scaled(1), { scaling_adjustment: 3 });
    await signal();
    group.apply(scaled(1, 'new'));
    expect(group.names).toHaveLength(4);
    group.apply(scaled(2, 'new'));
    expect(group.names).toHaveLength(2);
  });
});
