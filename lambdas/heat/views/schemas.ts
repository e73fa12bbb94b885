// Parameter types and constraints, as HOT and CloudFormation spell them.
import type { Constraint, ParameterType } from '../../../shared/template/template.ts';
import { Exact, type Value } from '../../../shared/values/values.ts';

export const CFN_TYPES: Readonly<Record<ParameterType, string>> = {
  string: 'String',
  number: 'Number',
  boolean: 'Boolean',
  json: 'Json',
  comma_delimited_list: 'CommaDelimitedList',
};

export function exact(value: Value | undefined): Exact | undefined {
  return value === undefined ? undefined : new Exact(value);
}

function hotArgument(constraint: Constraint): unknown {
  switch (constraint.kind) {
    case 'length':
    case 'range':
      return { min: exact(constraint.min), max: exact(constraint.max) };
    case 'modulo':
      return { step: exact(constraint.step), offset: exact(constraint.offset) };
    case 'allowed_values':
      return exact(constraint.values);
    case 'allowed_pattern':
      return constraint.pattern;
    case 'custom_constraint':
      return constraint.name;
  }
}

export function hotConstraints(constraints: readonly Constraint[] = []): object[] | undefined {
  if (constraints.length === 0) return undefined;
  return constraints.map((constraint) => ({
    [constraint.kind]: hotArgument(constraint),
    description: constraint.description,
  }));
}

function cfnMembers(constraint: Constraint): Record<string, Value | undefined> {
  switch (constraint.kind) {
    case 'length':
      return { MinLength: constraint.min, MaxLength: constraint.max };
    case 'range':
      return { MinValue: constraint.min, MaxValue: constraint.max };
    case 'modulo':
      return { Step: constraint.step, Offset: constraint.offset };
    case 'allowed_values':
      return { AllowedValues: constraint.values };
    case 'allowed_pattern':
      return { AllowedPattern: constraint.pattern };
    case 'custom_constraint':
      return { CustomConstraint: constraint.name };
  }
}

export function cfnConstraints(constraints: readonly Constraint[] = []): object {
  const members = constraints.flatMap((constraint) => Object.entries(cfnMembers(constraint)));
  return {
    ...Object.fromEntries(
      members.flatMap(([key, value]) => (value === undefined ? [] : [[key, exact(value)]])),
    ),
    ConstraintDescription: constraints.flatMap(({ description }) => description ?? []).join(' ') || undefined,
  };
}

export function mapValues<T>(
  record: Readonly<Record<string, T>>,
  convert: (item: T, name: string) => unknown,
): object {
  return Object.fromEntries(Object.entries(record).map(([name, item]) => [name, convert(item, name)]));
}
