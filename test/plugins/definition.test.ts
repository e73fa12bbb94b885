import { Diagnostics, fromJs, ifKnown, literal, UNKNOWN, type NodeData } from 'calor-engine';
import { describe, expect, test } from 'vitest';
import { definitionOf } from '../support/evaluate.ts';

const TEMPLATE = `heat_template_version: 2021-04-16
parameters:
  size: {type: number, default: "2"}
  password: {type: string, hidden: true, default: hunter2}
  later: {type: string}
conditions:
  never: false
  unsure: {equals: [{get_param: later}, a]}
resources:
  box: {type: Box, properties: {value: {get_param: size}}}
  spare: {type: OS::Heat::None, condition: never}
  maybe: {type: OS::Heat::None, condition: unsure}
  found: {type: OS::Heat::None, external_id: {list_join: [-, [ext, "1"]]}}
outputs:
  read: {value: [{get_attr: [box, value, names, 0]}, 1]}
  secret: {value: {get_param: password}}
  absent: {value: {if: [never, 1]}}
`;

const open = () =>
  definitionOf(TEMPLATE, {
    region: 'eu-west-1',
    files: { 'note.txt': 'hello' },
    environment: { resource_registry: { Box: 'OS::Heat::Value' }, parameter_defaults: { count: '3' } },
  });

const outputOf = (stack: ReturnType<typeof open>, name: string) => stack.template.outputs.get(name)!.value;

const BOX: NodeData = {
  name: 'box',
  action: 'UPDATE',
  status: 'FAILED',
  referenceId: { value: 'box-1' },
  attributeNames: ['value', 'show'],
  attributes: new Map([
    ['value', { value: fromJs({ names: ['a', 'b'] }) }],
    ['show', { value: 'everything' }],
  ]),
};

describe('StackDefinition', () => {
  test('has its template, environment, identifier and location', () => {
    const stack = open();
    expect(stack.template).toMatchObject({ file: 'top.yaml', format: 'hot', version: '2021-04-16' });
    expect(stack.environment.registry.types.get('Box')?.target).toBe('OS::Heat::Value');
    expect(stack.identifier).toMatchObject({ project: 'default', name: 'demo' });
    expect(stack.location.region).toBe('eu-west-1');
    expect(stack.availabilityZones()).toEqual(['eu-west-1a', 'eu-west-1b', 'eu-west-1c']);
    expect(stack.parentResource).toBeUndefined();
  });

  test('gives converted parameters and pseudo parameters, and never guesses one', () => {
    const stack = open();
    expect(stack.parameterNames().slice(0, 3)).toEqual(['size', 'password', 'later']);
    expect(['OS::stack_id', 'sise'].map((name) => stack.hasParameter(name))).toEqual([true, false]);
    expect([stack.parameter('size'), stack.parameter('OS::stack_name')]).toEqual([2n, 'demo']);
    expect(ifKnown(() => stack.parameter('later'))).toBeUndefined();
    expect(() => stack.parameter('sise')).toThrow(/Did you mean "size"/);
  });

  test('reads files', () => {
    expect(open().file('./note.txt')).toBe('hello');
    expect(() => open().file('other.txt')).toThrow(/"other.txt" is missing/);
  });

  test('tells all resources from the enabled ones', () => {
    const stack = open();
    expect(stack.allResourceNames()).toEqual(['box', 'spare', 'maybe', 'found']);
    expect(stack.enabledResourceNames()).toEqual(['box', 'maybe', 'found']);
    expect(['box', 'spare', 'maybe'].map((name) => stack.isEnabled(name))).toEqual([true, false, UNKNOWN]);
    expect([stack.hasResource('spare'), stack.hasResource('constructor')]).toEqual([true, false]);
    expect(stack.resourceDefinition('box')).toMatchObject({ name: 'box', type: 'Box', at: { line: 10 } });
    expect(() => stack.resource('boxx')).toThrow(/Did you mean "box"/);
  });

  test('evaluates and inspects expressions', () => {
    const stack = open();
    expect(stack.evaluate(outputOf(stack, 'read'))).toEqual({ value: [UNKNOWN, 1n], secret: false });
    expect(stack.evaluate(outputOf(stack, 'secret'))).toEqual({ value: 'hunter2', secret: true });
    expect(['absent', 'read'].map((name) => stack.isOmitted(outputOf(stack, name)))).toEqual([true, false]);
    expect([stack.condition('never'), stack.condition('unsure')]).toEqual([false, UNKNOWN]);
    expect(stack.references(outputOf(stack, 'read'))).toMatchObject([
      { resource: 'box', attribute: 'value', path: ['names', 0n] },
    ]);
    const { at } = outputOf(stack, 'read');
    const found = new Diagnostics();
    stack.validate({ kind: 'call', at, name: 'get_param', argument: literal('nope', at) }, found);
    expect(found.errors).toMatchObject([{ code: 'unknown-parameter', at }]);
  });

  test('adds and removes resources, which forgets their data and leaves the template alone', () => {
    const stack = open();
    const box = stack.resourceDefinition('box');
    stack.setResourceData(BOX);
    stack.addResource({ ...box, name: 'extra' });
    stack.removeResource('box');
    expect(stack.allResourceNames()).toEqual(['spare', 'maybe', 'found', 'extra']);
    expect(() => stack.resource('box')).toThrow(/no resource "box"/);
    expect([...stack.template.resources.keys()]).toEqual(['box', 'spare', 'maybe', 'found']);
    stack.addResource(box);
    expect(stack.resource('box').action).toBe('INIT');
  });

  test('a clone keeps or clears resource data, and changes apart from the original', () => {
    const stack = open();
    stack.setResourceData(BOX);
    const identifier = { project: 'other', name: 'copy', id: 'id' };
    const copy = stack.clone({ identifier });
    expect([copy.parameter('OS::stack_name'), copy.resource('box').referenceId()]).toEqual(['copy', 'box-1']);
    copy.removeResource('box');
    expect(stack.resource('box').referenceId()).toBe('box-1');
    expect(
      ifKnown(() => stack.clone({ keepResourceData: false }).resource('box').referenceId()),
    ).toBeUndefined();
  });

  test('a clone with a new template keeps parameters, and converts the defaults of new ones', () => {
    const { template } = definitionOf(`heat_template_version: 2021-04-16
parameters:
  size: {type: number, default: 9}
  names: {type: comma_delimited_list, default: "a,b"}
  count: {type: number}
resources: {only: {type: OS::Heat::None}}`);
    const copy = open().clone({ template });
    expect(copy.allResourceNames()).toEqual(['only']);
    expect(['size', 'names', 'count'].map((name) => copy.parameter(name))).toEqual([2n, ['a', 'b'], 3n]);
    expect(copy.hasParameter('password')).toBe(false);
  });
});

describe('ResourceProxy', () => {
  test('without data, it knows only its definition', () => {
    const stack = open();
    const box = stack.resource('box');
    expect([box.name, box.definition.type, box.state]).toEqual(['box', 'Box', ['INIT', 'COMPLETE']]);
    expect([box.externalId, stack.resource('found').externalId]).toEqual([undefined, 'ext-1']);
    for (const read of [() => box.referenceId(), () => box.attribute('value'), () => box.allAttributes()])
      expect(ifKnown(read)).toBeUndefined();
  });

  test('answers from its data', () => {
    const stack = open();
    stack.setResourceData(BOX);
    const box = stack.resource('box');
    expect([box.action, box.status, box.state]).toEqual(['UPDATE', 'FAILED', ['UPDATE', 'FAILED']]);
    expect(box.referenceId()).toBe('box-1');
    expect(box.attributeNames).toEqual(new Set(['value', 'show']));
    expect([box.attribute('value', 'names', 1n), box.attribute('value', 'nowhere')]).toEqual(['b', null]);
    expect(box.allAttributes()).toEqual(fromJs({ value: { names: ['a', 'b'] } }));
  });

  test("passes on an attribute's secrecy, and its error", () => {
    const stack = open();
    const value = fromJs({ names: ['a'] });
    stack.setResourceData({ ...BOX, attributes: new Map([['value', { value, secret: true }]]) });
    expect(stack.evaluate(outputOf(stack, 'read'))).toEqual({
      value: ['a', 1n],
      secret: true,
      parts: new Map([['0', true]]),
    });
    stack.setResourceData({ ...BOX, attributes: new Map([['value', { error: 'it broke' }]]) });
    expect(() => stack.resource('box').attribute('value')).toThrow(/"value" of resource "box".*it broke/);
  });
});
