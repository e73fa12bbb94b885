// The mapping takes its schemas from the native types, and must have an answer for each of their properties.
import { expect, test } from 'vitest';
import { onAws, UNMAPPED } from '../../shared/builtins/openstack-on-aws/common/native.ts';
import { PLUGINS, TEMPLATES, typesOf } from '../../shared/builtins/openstack-on-aws/environment.ts';
import type { Fields } from '../../shared/builtins/openstack/rest/schema.ts';
import { TYPES } from '../../shared/builtins/openstack/types.ts';
import { request, world } from '../engine/world.ts';
import { hot, ON_AWS } from './templates.ts';

const MAPPED = [...PLUGINS, ...TEMPLATES]
  .flatMap((one) => ('types' in one ? one.types : typesOf(one)).map((type) => ({ ...one, type })))
  .filter(({ type }) => type.startsWith('OS::'));

/** Each native property at any depth and in every spelling, with what the mapping has for it. */
function answers(fields: Fields = {}, mapped?, path: string[] = []) {
  return Object.entries(fields).flatMap(([current, field]) =>
    [current, ...(field.formerly ?? [])].flatMap((name) => {
      const answer = mapped?.[name];
      const membersOf = (one) => one?.schema ?? one?.items?.schema;
      const inner = answer?.gap ? [] : answers(membersOf(field), membersOf(answer), [...path, name]);
      return [{ path: [...path, name], field, answer }, ...inner];
    }),
  );
}

const SAMPLES = { string: 'odd', integer: 7, number: 7, list: ['odd'], map: { odd: 'odd' } };

function withValue(fields, [name, ...rest]: string[], value: unknown) {
  const { items, schema } = fields[name!] ?? {};
  if (rest.length === 0) return { [name!]: value };
  const inner = withValue(schema ?? items.schema, rest, value);
  return { [name!]: items ? [inner] : inner };
}

test.each(MAPPED)(
  'every property of $type is applied, warned of or refused',
  async ({ type, properties }) => {
    const fields = TYPES.get(type)!.properties;
    const all = answers(fields, properties);
    expect(
      all.filter(({ answer }) => !answer || answer.gap === UNMAPPED.gap).map(({ path }) => path),
    ).toEqual([]);

    const gaps = all.filter(({ answer }) => answer.gap);
    const resources = gaps.map(({ path, field, answer }, index) => {
      const value = SAMPLES[field.type] ?? !answer.gap.harmless.includes(true);
      const other = field.constraints?.[0]?.values?.find((one) => !answer.gap.harmless.includes(one));
      const properties = withValue(fields, path, typeof other === 'string' ? other : value);
      return [`r${index}`, { type, properties }];
    });
    const found = await world().project.validate(request(hot(Object.fromEntries(resources)), ON_AWS));
    const unreported = gaps.filter(
      ({ answer: { gap } }, index) =>
        !found.some(
          ({ severity, message }) =>
            severity === gap.severity && message.includes(`"r${index}"`) && message.endsWith(gap.why),
        ),
    );
    expect(unreported.map(({ path }) => path)).toEqual([]);
  },
);

test('a built-in template reads each property that it applies, or its checks report it', () => {
  const unread = TEMPLATES.flatMap(({ name, properties, text }) =>
    Object.entries(properties)
      .filter(([property, { gap }]) => !gap && !text.includes(`{get_param: ${property}}`))
      .map(([property]) => `${name} ${property}`),
  );
  expect(unread).toEqual(['subnet.yaml gateway_ip', 'container.yaml X-Account-Meta']);
});

test('a property that a native type gains is refused until the mapping knows it', () => {
  expect(onAws({ novel: { type: 'string' } }, {})['novel']?.gap?.severity).toBe('error');
});
