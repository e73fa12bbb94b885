import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { ActionContext } from '../../shared/definition/resource-plugin.ts';
import { Diagnostics } from '../../shared/values/diagnostics.ts';
import { nodeValue } from '../../shared/syntax/syntax.ts';
import type { Value } from '../../shared/values/values.ts';
import { readYaml } from '../../shared/syntax/yaml.ts';
import { contextOf, plugin } from './plugins.ts';

async function configOf(type: string, properties: object, more: Partial<ActionContext> = {}) {
  const config = plugin(`OS::Heat::${type}`);
  return (await config.create(contextOf(config, properties, more))).attributes?.config as string;
}

describe('CloudConfig', () => {
  test('writes sorted keys and quotes text that YAML 1.1 would take for something else', async () => {
    const cloud_config = new Map<string, Value>([
      ['z', ['yes', '0755', '1:30', '2020-01-01', '=', 1, 1e21, 2n ** 70n]],
      ['<<', 'a\nb\n'],
    ]);
    expect(await configOf('CloudConfig', { cloud_config })).toBe(
      "#cloud-config\n'<<': |\n  a\n  b\nz:\n- 'yes'\n- '0755'\n- '1:30'\n- '2020-01-01'\n- '='\n- 1.0\n- 1.0e+21\n- 1180591620717411303424\n",
    );
  });

  test('any map reads back the same', async () => {
    const pieces = [
      ...'019._-+:eExob#~ \t\r\n\'"\\<=[{,|\x85\u2028\ufeff\0é'.split(''),
      '😀',
      'no',
      'inf',
      '---',
    ];
    const text = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 6 });
    const scalar = fc.oneof(text, text, fc.double(), fc.bigInt(), fc.boolean(), fc.constant(null));
    const mapOf = (item: fc.Arbitrary<Value>) =>
      fc.array(fc.tuple(text, item), { maxLength: 4 }).map((pairs) => new Map(pairs));
    const maps = mapOf(
      fc.oneof(scalar, fc.array(fc.oneof(scalar, mapOf(scalar)), { maxLength: 3 }), mapOf(scalar)),
    );
    const property = fc.asyncProperty(maps, async (cloud_config) => {
      const written = await configOf('CloudConfig', { cloud_config });
      expect(nodeValue(readYaml('config', written, new Diagnostics()))).toEqual(cloud_config);
    });
    await fc.assert(property, { seed: 11, numRuns: 1500 });
  });
});

describe('MultipartMime', () => {
  const mime = (...parts: object[]) => configOf('MultipartMime', { parts });
  const boundaryOf = (message: string) => /boundary="(.*)"/.exec(message)?.[1] ?? '';
  const partsOf = (message: string) => message.split(`\n--${boundaryOf(message)}`).slice(1, -1);
  const ID = '11111111-2222-4333-8444-555555555555';

  test('writes a part as Heat does', async () => {
    expect(partsOf(await mime({ config: 'echo\n', subtype: 'x-shellscript', filename: 'a"b.sh' }))).toEqual([
      '\nContent-Type: text/x-shellscript; charset="us-ascii"\nMIME-Version: 1.0\nContent-Transfer-Encoding: 7bit\n' +
        'Content-Disposition: attachment; filename="a\\"b.sh"\n\necho\n',
    ]);
  });

  test('encodes text outside ASCII, and a filename cannot start a header', async () => {
    const [part = ''] = partsOf(await mime({ config: 'é'.repeat(100), filename: 'a\nX: é' }));
    const [head = '', body = ''] = part.split('\n\n');
    expect(head.split('\n').slice(1)).toEqual([
      'Content-Type: text/plain; charset="utf-8"',
      'MIME-Version: 1.0',
      'Content-Transfer-Encoding: base64',
      "Content-Disposition: attachment; filename*=utf-8''%61%0A%58%3A%20%C3%A9",
    ]);
    expect(Buffer.from(body, 'base64').toString()).toBe('é'.repeat(100));
  });

  test('adds the parts of another message unchanged, or the whole of it as text', async () => {
    const inner = await mime({ config: 'one\n' }, { config: 'twö', filename: 'b.txt' }, { config: '' });
    expect(partsOf(await mime({ config: inner, type: 'multipart' }))).toEqual(partsOf(inner));
    expect(partsOf(await mime({ config: await mime(), type: 'multipart' }, { config: 'x' }))).toHaveLength(1);
    expect(partsOf(await mime({ config: inner }))).toEqual([expect.stringContaining(inner)]);
  });

  test('takes a part from a configuration resource, and refuses an ID that leads to none', async () => {
    await expect(mime({ config: ID })).rejects.toThrow('part 0 is an ID');
    await configOf('SoftwareConfig', { config: 'echo first' }, { token: ID });
    expect(await mime({ config: ID })).toContain('\n\necho first\n--');
  });
});
