// A constraint, a macro and a template format, written against the public API alone.
import {
  mistake,
  nodeValue,
  OMIT,
  type OutputDefinition,
  type Plugin,
  type ResourceDefinition,
  type TemplateFormat,
} from 'calor-engine';

/** Every other top-level key is a named value, and an output. */
const sheet: TemplateFormat = {
  name: 'sheet',
  versionKey: 'sheet_version',
  versions: [{ version: 'v1' }],
  compile(root, context) {
    const resources = new Map<string, ResourceDefinition>();
    const outputs = new Map<string, OutputDefinition>();
    for (const [name, { at, node }] of root.entries) {
      if (name === 'sheet_version') {
        if (nodeValue(node) !== 'v1') throw mistake('template-version', 'The only version is v1', node.at);
        continue;
      }
      const value = context.expression(node, 'v1');
      const properties = { kind: 'map', at, entries: new Map([['value', value]]) } as const;
      resources.set(name, { name, at, type: 'OS::Heat::Value', dependsOn: [], properties });
      outputs.set(name, { name, at, value });
    }
    const none = new Map<string, never>();
    return {
      file: context.file,
      format: 'sheet',
      version: 'v1',
      parameters: none,
      conditions: none,
      resources,
      outputs,
    };
  },
  pseudoParameters: () => new Map(),
  deletionPolicies: () => new Map(),
};

export const extras: Plugin = {
  name: 'extras',
  formats: [sheet],
  constraints: [
    { name: 'example.even', check: (value) => (Number(value) % 2 === 0 ? undefined : 'is not even') },
  ],
  functions: [
    {
      names: ['when'],
      formats: [{ format: 'hot', since: '2016-10-14' }],
      conditionIndex: 0,
      choose(call) {
        const [test, then] = call.argument.kind === 'list' ? call.argument.items : [];
        if (!test || !then) throw call.error('the argument must be written as [condition, value]');
        return call.condition(test) ? then : OMIT;
      },
    },
  ],
};
