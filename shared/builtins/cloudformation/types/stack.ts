import { ifKnown, type NestedPlugin } from '../../../plugin.ts';

const OUTPUT = 'Outputs.';

export const cfnStack: NestedPlugin = {
  type: 'AWS::CloudFormation::Stack',
  description: 'A nested stack made from a template file. Its output X is the attribute Outputs.X.',
  properties: {
    TemplateURL: {
      type: 'string',
      description: 'The name or URL of the template.',
      required: true,
      update: 'in-place',
    },
    Parameters: { type: 'map', description: "The nested stack's parameters.", update: 'in-place' },
    TimeoutInMinutes: {
      type: 'integer',
      description: 'Minutes that an operation on the nested stack may take.',
      update: 'in-place',
    },
  },
  attributes: {},
  hasAttribute: (name) => name.startsWith(OUTPUT),
  child: ({ properties }) => ({
    template: { file: properties.string('TemplateURL') ?? '' },
    parameters: properties.section('Parameters').partial,
    timeoutMinutes: ifKnown(() => properties.number('TimeoutInMinutes')) || undefined,
  }),
  collect: (outputs) => new Map([...outputs].map(([name, datum]) => [OUTPUT + name, datum])),
  attribute: (_context, name) =>
    Promise.reject(new Error(`The nested stack has no output "${name.slice(OUTPUT.length)}"`)),
};
