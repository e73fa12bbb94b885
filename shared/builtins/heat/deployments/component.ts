import { marksAt, marksFrom, quote, type ResourcePlugin } from '../../../plugin.ts';
import { oneOf } from '../../common/types/schemas.ts';
import { configType, DEPLOYMENT_PROPERTIES } from './config-type.ts';
import { ACTIONS } from './deployment.ts';
import { COMPONENT_GROUP } from './runs.ts';

const { group: _group, ...shared } = DEPLOYMENT_PROPERTIES;

export const softwareComponent: ResourcePlugin = configType(
  {
    type: 'OS::Heat::SoftwareComponent',
    description: 'Holds a configuration for each action in the life of a piece of software.',
    properties: {
      configs: {
        type: 'list',
        description: 'The configurations.',
        required: true,
        constraints: [{ kind: 'length', min: 1n }],
        items: {
          type: 'map',
          schema: {
            actions: {
              type: 'list',
              description: 'The actions in which it is applied.',
              default: ['CREATE', 'UPDATE'],
              constraints: [{ kind: 'length', min: 1n }, ...oneOf(...ACTIONS)],
            },
            config: { type: 'string', description: 'The script or manifest.' },
            tool: { type: 'string', description: 'Names the tool that applies it.', required: true },
          },
        },
      },
      ...shared,
    },
    validate(context) {
      const actions = context.properties.sections('configs').flatMap((part) => part.list('actions') ?? []);
      const repeated = actions.find((action, index) => actions.indexOf(action) < index);
      if (repeated !== undefined)
        context.error(`Two configs are for the action ${quote(repeated)}`, 'configs');
    },
  },
  ({ properties, marks }) => ({
    config: new Map([['configs', properties.list('configs') ?? []]]),
    marks: marksFrom([['configs', marksAt(marks, 'configs')]]),
  }),
  COMPONENT_GROUP,
);
