// A resource type's schema, and a provider template that wraps it.
import type {
  AttributeSchema,
  PropertySchema,
  PropertyType,
  TypeSchema,
} from '../../../shared/definition/resource-plugin.ts';
import type { ParameterType } from '../../../shared/template/template.ts';
import { CFN_TYPES, cfnConstraints, exact, hotConstraints, mapValues } from './schemas.ts';

export const SUPPORTED = 'SUPPORTED';

const PARAMETER_TYPES: Readonly<Record<PropertyType, ParameterType>> = {
  string: 'string',
  integer: 'number',
  number: 'number',
  boolean: 'boolean',
  list: 'comma_delimited_list',
  map: 'json',
  any: 'json',
};

/** A comma-delimited list holds only text. */
function parameterType({ type, items }: PropertySchema): ParameterType {
  return items?.type === 'map' || items?.type === 'list' ? 'json' : PARAMETER_TYPES[type];
}

function attributesOf({ attributes }: TypeSchema): Record<string, AttributeSchema> {
  return { ...attributes, show: attributes.show ?? { type: 'map', description: 'Details of the resource.' } };
}

function propertyDetail(property: PropertySchema): object {
  const members = property.items ? { '*': property.items } : property.schema;
  return {
    type: property.type,
    description: property.description,
    default: exact(property.default),
    required: property.required ?? false,
    constraints: hotConstraints(property.constraints),
    schema: members && mapValues(members, propertyDetail),
    update_allowed: property.update === 'in-place',
    immutable: property.update === 'forbidden',
  };
}

export function typeDetail(plugin: TypeSchema): object {
  return {
    resource_type: plugin.type,
    properties: mapValues(plugin.properties, propertyDetail),
    attributes: mapValues(attributesOf(plugin), ({ description, type }) => ({ description, type })),
    support_status: { status: SUPPORTED, message: null, version: null, previous_status: null },
  };
}

/** It cannot be a parameter's name too. */
function resourceName({ type, properties }: TypeSchema): string {
  let name = type.split('::').at(-1) ?? type;
  while (Object.hasOwn(properties, name)) name += 'Resource';
  return name;
}

export function hotWrapper(plugin: TypeSchema): object {
  const name = resourceName(plugin);
  return {
    heat_template_version: '2016-10-14',
    description: `Initial template of ${name}`,
    parameters: mapValues(plugin.properties, (property) => ({
      type: parameterType(property),
      description: property.description,
      default: exact(property.default),
      hidden: property.secret || undefined,
      constraints: hotConstraints(property.constraints),
    })),
    resources: {
      [name]: {
        type: plugin.type,
        properties: mapValues(plugin.properties, (_, key) => ({ get_param: key })),
      },
    },
    outputs: {
      ...mapValues(attributesOf(plugin), ({ description }, key) => ({
        value: { get_attr: [name, key] },
        description,
      })),
      'OS::stack_id': { value: { get_resource: name } },
    },
  };
}

export function cfnWrapper(plugin: TypeSchema): object {
  const name = resourceName(plugin);
  return {
    HeatTemplateFormatVersion: '2012-12-12',
    Description: `Initial template of ${name}`,
    Parameters: mapValues(plugin.properties, (property) => ({
      Type: CFN_TYPES[parameterType(property)],
      Description: property.description,
      Default: exact(property.default),
      NoEcho: property.secret || undefined,
      // This format has no custom constraints. The resource still applies them.
      ...cfnConstraints(property.constraints?.filter(({ kind }) => kind !== 'custom_constraint')),
    })),
    Resources: {
      [name]: { Type: plugin.type, Properties: mapValues(plugin.properties, (_, key) => ({ Ref: key })) },
    },
    Outputs: {
      ...mapValues(attributesOf(plugin), ({ description }, key) => ({
        Value: { 'Fn::GetAtt': [name, key] },
        Description: description,
      })),
      'OS::stack_id': { Value: { Ref: name } },
    },
  };
}
