import { describe, expect, test } from 'vitest';
import { rollsBack } from './approving.ts';
import { hot, thing, world } from './world.ts';

describe('termination protection', () => {
  const top = hot({ n: { type: 'n.yaml' } });
  const files = { 'n.yaml': hot({ db: thing() }) };

  test('refuses a delete, of a nested stack too, and an abandon, and outlasts an update', async () => {
    const w = world();
    await w.create(top, { files, terminationProtection: true });
    await w.update(top, { files });
    const stack = await w.stack();
    const nested = await w.project.stack((await stack.resource('n')).physicalId!);
    for (const ask of [() => stack.delete(), () => stack.abandon(), () => nested.delete()])
      await expect(ask()).rejects.toThrow('has termination protection');
    expect(w.things.size).toBe(1);
    await stack.protect(false);
    expect(await w.remove()).toBe('DELETE_COMPLETE');
  });

  test('does not hold a stack whose create was rolled back', async () => {
    const w = world();
    await w.create(hot({ bad: thing({ fails: ['create'] }) }), { ...rollsBack, terminationProtection: true });
    expect(await w.remove()).toBe('DELETE_COMPLETE');
  });
});
