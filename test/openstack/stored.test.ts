// A stack plans as unchanged only while its template gives the properties that were stored.
import { readFileSync } from 'node:fs';
import { toJs } from 'calor-engine';
import { expect, test } from 'vitest';
import { awsHost } from '../resources/aws/stacks.ts';
import { ON_AWS } from './templates.ts';

const read = (name: string) => readFileSync(new URL(name, import.meta.url), 'utf8');
const MADE_UP = /\b[a-z]+-[\da-f]{17,32}\b|demo-[\w-]+/g;

// stored.json was recorded while the mapping had schemas of its own.
test('the properties that are stored, at every depth, are those that stacks already have', async () => {
  const [demo, text, given] = [awsHost().stack(), read('stored.yaml'), { ...ON_AWS, simulate: true }];
  await demo.create(text, given);
  const again = { ...given, environment: { parameter_defaults: { enters: 'every nested stack' } } };
  const { resources } = await demo.plan(text, again);
  const stored = resources.map(({ parents, name, properties }) => [
    [...parents, name].join('.'),
    toJs(properties),
  ]);
  const shown = JSON.stringify(Object.fromEntries(stored)).replace(MADE_UP, 'ID');
  expect(JSON.parse(shown)).toEqual(JSON.parse(read('stored.json')));
});
