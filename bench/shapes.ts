// The stacks that are measured. Each has a parameter `word`, which an update changes.

export interface Shape {
  readonly template: string;
  readonly files?: Readonly<Record<string, string>>;
}

const WORD = { get_param: 'word' };

function template(resources: object, output: unknown): string {
  const parameters = { word: { type: 'string', default: 'a' } };
  return JSON.stringify(
    { heat_template_version: '2021-04-16', parameters, resources, outputs: { out: { value: output } } },
    null,
    1,
  );
}

function value(of: unknown): object {
  return { type: 'OS::Heat::Value', properties: { value: of } };
}

function attribute(resource: string, name = 'value'): object {
  return { get_attr: [resource, name] };
}

function numbered(count: number, make: (index: number) => object): Record<string, object> {
  return Object.fromEntries(Array.from({ length: count }, (_, index) => [`r${index}`, make(index)]));
}

/** Each reads the one before. */
const chain = (count: number) =>
  numbered(count, (index) => value(index === 0 ? WORD : attribute(`r${index - 1}`)));
const values = (count: number) => numbered(count, (index) => value(index === 0 ? WORD : index));
const MEMBER = { 'member.yaml': template({ a: value(WORD) }, attribute('a')) };

/** Each makes a stack of about `count` resources, nested ones included. */
export const SHAPES = {
  wide: (count: number): Shape => ({ template: template(values(count), attribute('r0')) }),
  chain: (count: number): Shape => ({ template: template(chain(count), attribute(`r${count - 1}`)) }),
  /** Its members are provider templates, each a chain of three, and all read the word. */
  'group of chains'(count: number): Shape {
    const member = { type: 'member.yaml', properties: { word: WORD } };
    const group = { type: 'OS::Heat::ResourceGroup', properties: { count: count / 4, resource_def: member } };
    return {
      template: template({ group }, attribute('group', 'resource.0.out')),
      files: { 'member.yaml': template(chain(3), attribute('r2')) },
    };
  },
  /** The same, with no group. */
  chains(count: number): Shape {
    const resources = numbered(count / 4, () => ({ type: 'member.yaml', properties: { word: WORD } }));
    return {
      template: template(resources, attribute('r0', 'out')),
      files: { 'member.yaml': template(chain(3), attribute('r2')) },
    };
  },
  /** A chain and one more resource, which take 10 s each to create. */
  uneven(count: number): Shape {
    const slow = (create: number): object => ({
      type: 'OS::Heat::TestResource',
      properties: { value: WORD, action_wait_secs: { create, update: 0, delete: 0 } },
    });
    const links = numbered(count - 1, (index) => ({
      ...slow(10 / (count - 1)),
      depends_on: index === 0 ? [] : [`r${index - 1}`],
    }));
    return { template: template({ ...links, long: slow(10) }, attribute('long', 'output')) };
  },
  'fan-in'(count: number): Shape {
    const sources = values(count - 1);
    const sink = value(Object.keys(sources).map((name) => attribute(name)));
    return { template: template({ ...sources, sink }, attribute('r0')) };
  },
  /** Half wait for one hub, and each also for one of the other half, so no two wait for the same. */
  'fan-out'(count: number): Shape {
    const spokes = Object.keys(values(count / 2)).map(
      (name) => [`s${name}`, value([attribute('hub', 'output'), attribute(name)])] as const,
    );
    const hub = { type: 'OS::Heat::TestResource', properties: { action_wait_secs: { create: 120 } } };
    return {
      template: template(
        { hub, ...values(count / 2), ...Object.fromEntries(spokes.slice(1)) },
        attribute('r0'),
      ),
    };
  },
  group(count: number): Shape {
    const group = {
      type: 'OS::Heat::ResourceGroup',
      properties: { count: count / 2, resource_def: { type: 'member.yaml' } },
    };
    return { template: template({ group, one: value(WORD) }, attribute('one')), files: MEMBER };
  },
  /** In these two, an update changes every resource. */
  'wide, of words'(count: number): Shape {
    const resources = numbered(count, (index) => value([WORD, index]));
    return { template: template(resources, attribute('r0')) };
  },
  'group, of words'(count: number): Shape {
    const member = { type: 'member.yaml', properties: { word: WORD } };
    const group = { type: 'OS::Heat::ResourceGroup', properties: { count: count / 2, resource_def: member } };
    return { template: template({ group }, attribute('group', 'resource.0.out')), files: MEMBER };
  },
  providers(count: number): Shape {
    const resources = numbered(count / 2, (index) => ({
      type: 'member.yaml',
      properties: { word: index === 0 ? WORD : 'b' },
    }));
    return { template: template(resources, attribute('r0', 'out')), files: MEMBER };
  },
};

export type ShapeName = keyof typeof SHAPES;
