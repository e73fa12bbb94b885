// The stacks that are measured. Each has a parameter `word`, which one resource reads.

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

const values = (count: number) => numbered(count, (index) => value(index === 0 ? WORD : index));
const MEMBER = { 'member.yaml': template({ a: value(WORD) }, attribute('a')) };

/** Each makes a stack of about `count` resources, nested ones included. */
export const SHAPES = {
  wide: (count: number): Shape => ({ template: template(values(count), attribute('r0')) }),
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
  providers(count: number): Shape {
    const resources = numbered(count / 2, (index) => ({
      type: 'member.yaml',
      properties: { word: index === 0 ? WORD : 'b' },
    }));
    return { template: template(resources, attribute('r0', 'out')), files: MEMBER };
  },
};

export type ShapeName = keyof typeof SHAPES;
