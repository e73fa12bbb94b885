// What the software configuration types share.
import {
  marksAt,
  type ActionContext,
  type Finished,
  type PropertySchema,
  type PropertySchemas,
  type ResourcePlugin,
} from '../../../plugin.ts';
import { oneOf } from '../../common/types/schemas.ts';
import { removeConfig, storeConfig, UNGROUPED, type Rendered } from './stored-config.ts';

export const GROUP: PropertySchema = {
  type: 'string',
  description: 'Names the tool that applies the configuration.',
  default: UNGROUPED,
};

function listOf(noun: string, description: string, more: PropertySchemas): PropertySchema {
  const schema: PropertySchemas = {
    name: { type: 'string', description: `The ${noun}'s name.`, required: true },
    description: { type: 'string', description: `What the ${noun} is for.` },
    type: {
      type: 'string',
      description: `The ${noun}'s type.`,
      default: 'String',
      constraints: oneOf('String', 'Number', 'CommaDelimitedList', 'Json', 'Boolean'),
    },
    ...more,
  };
  return { type: 'list', description, items: { type: 'map', schema } };
}

/** The properties that tell a deployment how to run a configuration. */
export const DEPLOYMENT_PROPERTIES: PropertySchemas = {
  group: GROUP,
  options: { type: 'map', description: 'Options for the tool.' },
  inputs: listOf('input', 'What the configuration takes.', {
    default: { type: 'any', description: 'The value when a deployment gives none.' },
    replace_on_change: {
      type: 'boolean',
      description: 'A new value replaces the deployment.',
      default: false,
    },
  }),
  outputs: listOf('output', 'What the configuration gives.', {
    error_output: {
      type: 'boolean',
      description: 'Any value means that the deployment failed.',
      default: false,
    },
  }),
};

export function asGiven({ properties, marks }: ActionContext): Rendered {
  return { config: properties.get('config') ?? null, marks: marksAt(marks, 'config') };
}

/** A type whose only attribute is what `render` makes of its properties. Any change replaces it. */
export function configType(
  schema: Pick<ResourcePlugin, 'type' | 'description' | 'properties' | 'validate' | 'mayReadSecrets'>,
  render: (context: ActionContext) => Rendered | Promise<Rendered>,
  group?: string,
): ResourcePlugin {
  const store = async (context: ActionContext): Promise<Finished> => {
    const rendered = await render(context);
    const { config, marks } = rendered;
    const physicalId = await storeConfig(context, rendered, group);
    return {
      done: true,
      physicalId,
      attributes: { config },
      secret: schema.mayReadSecrets && marks !== undefined,
    };
  };
  return {
    ...schema,
    attributes: {
      config: {
        type: 'string',
        description: 'The configuration.',
        mirrors: render === asGiven ? 'config' : undefined,
      },
    },
    create: store,
    adopt: store,
    delete: (context) => removeConfig(context).then(() => ({ done: true })),
  };
}
