import { expect, test } from 'vitest';
import { retainingAll } from '../../cli/import/cloudformation/release.ts';
import { adoptData } from '../../cli/import/cloudformation/data.ts';
import type { SourceStack } from '../../cli/import/cloudformation/source.ts';

test.each([
  [
    'Resources:\n  A:\n    Type: X # kept\n    Properties: {Version: 1.10}\n  B: {Type: X, DeletionPolicy: Snapshot}\n',
    'Resources:\n  A:\n    DeletionPolicy: Retain\n    Type: X # kept\n    Properties: {Version: 1.10}\n  B: {Type: X, DeletionPolicy: Retain}\n',
  ],
  [
    '{"Resources": {"A": {"Type": "X"}, "B": {"DeletionPolicy": "Delete", "Type": "X"}}}',
    '{"Resources": {"A": {"DeletionPolicy": "Retain", "Type": "X"}, "B": {"DeletionPolicy": "Retain", "Type": "X"}}}',
  ],
  ['Resources:\n  A: {Type: X, DeletionPolicy: !If [Live, Retain, Delete]}', undefined],
  ['Resources:\n  A: {Type: X, DeletionPolicy: !Ref Policy}', undefined],
  ['Resources:\n  Fn::ForEach::Each: [N, [a, b], {"A${N}": {Type: X}}]', undefined],
])('the template that releases a stack changes only deletion policies (%#)', (template, expected) => {
  expect(retainingAll(template)).toBe(expected);
});

test('an import needs the hidden parameters, and takes no others', () => {
  const none = new Map();
  const source = {
    name: 'shop',
    hidden: ['Key'],
    parameters: none,
    physicalIds: none,
    nested: none,
  } as unknown as SourceStack;
  expect(() => adoptData(source, none)).toThrow('-P Key=...');
  expect(() => adoptData(source, new Map(Object.entries({ Key: 'a', Size: '2' })))).toThrow(
    'Size is not a hidden parameter',
  );
  expect(adoptData(source, new Map([['Key', 'a']]))).toMatchObject({
    environment: { parameters: new Map([['Key', 'a']]) },
  });
});
