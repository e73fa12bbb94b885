import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { LIMITS } from '../../shared/values/limits.ts';
import { diagnose } from '../support/evaluate.ts';

const HOT = 'heat_template_version: 2021-04-16\n';

const pastLimit = (text: string) => [
  { severity: 'error', code: 'limit', message: expect.stringContaining(text) },
];

test('the manual states every limit', () => {
  const manual = readFileSync(new URL('../../docs/limits.md', import.meta.url), 'utf8');
  const rows = [...manual.matchAll(/^\| `(\w+)` \| ([\d,]+)/gm)];
  expect(
    Object.fromEntries(rows.map(([, name, figure]) => [name, Number(figure.replaceAll(',', ''))])),
  ).toEqual(LIMITS);
});

test('a search for too many placeholders is refused', () => {
  const params = Object.fromEntries(Array.from({ length: 1_001 }, (_, index) => [`key${index}`, '']));
  const value = JSON.stringify({ str_replace: { template: { get_file: 'long' }, params } });
  const files = { long: 'x'.repeat(LIMITS.searchedText / 1_000) };
  expect(diagnose(`${HOT}outputs: {o: {value: ${value}}}`, { files })).toMatchObject(
    pastLimit(`${LIMITS.searchedText} characters`),
  );
});

test('so is a chain of too many mappings', () => {
  const chain = (length: number) => {
    const aliases = Array.from({ length }, (_, index) => [
      `T${index}`,
      index + 1 < length ? `T${index + 1}` : 'OS::Heat::None',
    ]);
    return diagnose(`${HOT}resources: {a: {type: T0}}`, {
      environment: { resource_registry: Object.fromEntries(aliases) },
    });
  };
  expect(chain(LIMITS.registryHops)).toEqual([]);
  expect(chain(LIMITS.registryHops + 1)).toMatchObject(pastLimit(`${LIMITS.registryHops} steps`));
});

test('stacks nest as deep as the setting says, and the refusal names it', () => {
  const nesting = (level: number) =>
    `${HOT}resources: {a: {type: ${level < 6 ? `${level + 1}.yaml` : 'OS::Heat::None'}}}`;
  const files = Object.fromEntries([1, 2, 3, 4, 5, 6].map((level) => [`${level}.yaml`, nesting(level)]));
  expect(diagnose(nesting(1), { files })).toEqual([]);
  expect(diagnose(nesting(0), { files })).toMatchObject([
    { code: 'limit', hint: expect.stringContaining('maxStackDepth') },
  ]);
  expect(diagnose(nesting(0), { files, maxStackDepth: 6 })).toEqual([]);
});
