// How a provider's properties become its parameters.
import { expect, test } from 'vitest';
import { awsHost } from './aws/stacks.ts';

const top = (given: unknown): string => `heat_template_version: 2021-04-16
resources: {child: {type: child.yaml, properties: {p: ${JSON.stringify(given)}}}}
outputs: {p: {value: {get_attr: [child, p]}}}
`;

async function received(schema: object, given: unknown): Promise<unknown> {
  const child = `heat_template_version: 2021-04-16
parameters: {p: ${JSON.stringify(schema)}}
outputs: {p: {value: {get_param: p}}}
`;
  const stack = awsHost().stack();
  return (await stack.create(top(given), { files: { 'child.yaml': child } })).p;
}

// Heat 19 gives the same.
test.each([
  ['null', null],
  ['"x"', 'x'],
  ['"5"', '5'],
  ['5', 5],
  ['', ''],
])('the JSON text %j is read once, and is not taken for an unset property', async (text, expected) => {
  expect(await received({ type: 'json', default: { unset: true } }, text)).toEqual(expected);
});

// Heat 19 refuses these with a TypeError or an AttributeError.
test.each([
  [
    [1, 2.5, true],
    ['1', '2.5', 'True'],
  ],
  [
    ['a', { k: 'v' }],
    ['a', '.member.1.k=v'],
  ],
])('the list %j arrives as text', async (list, expected) => {
  expect(await received({ type: 'comma_delimited_list' }, list)).toEqual(expected);
});
