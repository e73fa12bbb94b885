// On AWS, whoever may list resources can read their tags.
import { describe, expect, test } from 'vitest';
import { awsCatalog } from '../../shared/builtins/aws/catalog.ts';
import { hot, outputs, request } from '../engine/world.ts';
import { attr, os, ref, server, withTable } from '../openstack/templates.ts';
import { awsHost } from '../resources/aws/stacks.ts';
import { observed } from './observer.ts';

const PW = { get_param: 'pw' };
const declared = { parameters: { pw: { type: 'string', hidden: true } } };
const given = { parameters: { pw: 'Swordfish77x' } };
const queue = (Value: unknown, type = 'AWS::SQS::Queue') => ({
  type,
  properties: { Tags: [{ Key: 'a', Value }] },
});
const MAKER = hot(
  { random: os('Heat::RandomString') },
  outputs({ pw: attr('random', 'value'), open: 'plain' }),
);

describe('a secret that would become a tag', () => {
  const table = {
    aws_flavors: { small: 't3.small' },
    aws_images: { linux: 'ami-0123456789abcdef0' },
    aws_networks: { private: 'subnet-0123456789abcdef0' },
  };
  const web = (metadata: object) => server({ networks: [{ network: 'private' }], metadata });
  const random = { random: os('Heat::RandomString'), held: os('Heat::Value', { value: ref('random') }) };
  const maker = { type: 'maker.yaml' };
  const inline = os('Heat::Stack', { template: MAKER });
  const files = {
    'maker.yaml': MAKER,
    'web.yaml': hot({ web: web({ pw: PW }) }, { parameters: { pw: { type: 'string' } } }),
  };
  const plan = (resources: object, more: object = {}) =>
    awsHost('http://127.0.0.1:1').project.plan(
      'demo',
      request(hot(resources, declared), { ...withTable({ ...table, ...more }, files), ...given }),
    );

  test.each([
    { web: web({ pw: PW }) },
    { web: web({ pw: attr('random', 'value') }), ...random },
    { web: { type: 'web.yaml', properties: { pw: attr('held', 'value') } }, ...random },
    { web: web({ pw: attr('maker', 'pw') }), maker },
    { web: web({ pw: attr('inline', 'outputs', 'pw') }), inline },
    {
      web: web({ pw: attr('echo', 'output') }),
      echo: os('Heat::TestResource', { value: ref('random') }),
      ...random,
    },
    {
      open: { type: 'web.yaml', properties: { pw: attr('maker', 'open') } },
      web: { type: 'web.yaml', properties: { pw: attr('maker', 'pw') } },
      maker,
    },
    { queue: queue(PW) },
    { queue: queue(attr('maker', 'pw')), maker },
    { zone: { type: 'AWS::Route53::HostedZone', properties: { HostedZoneTags: [{ Key: 'a', Value: PW }] } } },
    { disk: os('Cinder::Volume', { size: 1, description: PW }) },
    { group: os('Neutron::SecurityGroup', { name: PW }) },
  ])('is refused unless the table accepts it: %#', async (resources) => {
    await expect(plan(resources)).rejects.toThrow('holds a secret');
    await expect(plan(resources, { aws_secrets_in_tags: true })).resolves.toBeDefined();
  });

  test('is told from the other outputs of a nested stack', async () => {
    const metadata = { a: attr('maker', 'open'), b: attr('inline', 'outputs', 'open') };
    await expect(plan({ web: web(metadata), maker, inline })).resolves.toBeDefined();
  });

  test('only warns where a stack already has it', async () => {
    // This server is a stand-in that makes nothing, and has the same checks.
    const { server: real } = await import('../../shared/builtins/openstack-on-aws/nova/server.ts');
    const it = observed([
      {
        type: 'Acme::Server',
        properties: real.properties,
        attributes: {},
        validate: (context) => real.validate?.(context),
        create: () => ({ done: true }),
      },
    ]);
    const text = (metadata: object) => hot({ web: { ...web(metadata), type: 'Acme::Server' } }, declared);
    const sent = (more: object) => ({ environment: { parameter_defaults: { ...table, ...more } }, ...given });
    expect(await it.deploy(text({ pw: PW }), sent({ aws_secrets_in_tags: true }))).toBe('CREATE_COMPLETE');
    expect(await it.deploy(text({ a: 'b', pw: PW }), sent({}))).toBe('UPDATE_COMPLETE');
    expect(await it.deploy(text({ pw: PW, other: PW }), sent({}))).toMatch(/^REFUSED.*holds a secret/);
    expect(await it.remove()).toBe('DELETE_COMPLETE');
  });
});

describe('a secret that only the run finds in a tag', () => {
  const group = os('Heat::ResourceGroup', { resource_def: os('Heat::RandomString') });
  const text = (Value: unknown, more: object = {}) =>
    hot({ group, queue: queue(Value, 'Acme::Queue'), ...more });
  const generated = attr('group', 'resource.0.value');
  const accepted = { environment: { parameter_defaults: { aws_secrets_in_tags: true } } };

  /** This queue is a stand-in that makes nothing, and has the same checks. */
  function withQueue() {
    const real = awsCatalog.get('AWS::SQS::Queue')!;
    const calls: string[] = [];
    const act = (verb: string) => () => (calls.push(verb), { done: true as const });
    const it = observed([
      {
        type: 'Acme::Queue',
        properties: real.properties,
        attributes: {},
        validate: (context) => real.validate?.(context),
        create: act('create'),
        update: act('update'),
      },
    ]);
    return { it, calls };
  }

  test('fails a create before the cloud is called, on a second try too', async () => {
    const { it, calls } = withQueue();
    expect(await it.deploy(text(generated), {})).toMatch(/^CREATE_FAILED.*Tags holds a secret/);
    expect(await it.deploy(text(generated), {})).toMatch(/^UPDATE_FAILED.*Tags holds a secret/);
    expect(calls).toEqual([]);
    expect(await it.deploy(text(generated), accepted)).toBe('UPDATE_COMPLETE');
    expect(calls).toEqual(['create']);
  });

  test('fails an update, and leaves the resource as it was', async () => {
    const { it, calls } = withQueue();
    await it.deploy(text('plain'), {});
    expect(await it.deploy(text(generated), {})).toMatch(/^UPDATE_FAILED.*Tags holds a secret/);
    expect(await it.deploy(text('plain'), {})).toBe('UPDATE_COMPLETE');
    expect(calls).toEqual(['create']);
  });

  test('is let through on a line that the stack already runs with', async () => {
    const { it, calls } = withQueue();
    await it.deploy(text(generated), accepted);
    const salted = os('Heat::ResourceGroup', { resource_def: os('Heat::RandomString', { salt: 'new' }) });
    expect(await it.deploy(text(generated, { group: salted }), {})).toBe('UPDATE_COMPLETE');
    expect(calls).toEqual(['create', 'update']);
  });
});
