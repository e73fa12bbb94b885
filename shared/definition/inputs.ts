// A resource's definition, evaluated.
import type { DeletionPolicy, ResourceDefinition } from '../template/template.ts';
import { secrecyOf, type Marks } from '../values/marks.ts';
import { textsOf } from '../values/secrets.ts';
import type { Spelling } from '../values/spelling.ts';
import { isKnown, type PartialMap, type Unknown, type ValueMap } from '../values/values.ts';
import type { ResourceType } from './resource-plugin.ts';
import { StackDefinition } from './stack-definition.ts';

interface InputsOf<Map, Missing> {
  readonly properties: Map | Missing;
  readonly metadata: Map | Missing;
  readonly updatePolicy: Map | Missing;
  readonly creationPolicy?: Map | Missing;
  readonly deletionPolicy?: DeletionPolicy | Missing;
  readonly updateReplacePolicy?: DeletionPolicy | Missing;
  readonly externalId?: string | Missing;
  /** Of the members above, by their names. */
  readonly marks?: Marks;
  /** The secret texts that they were made from. */
  readonly sources?: readonly string[];
  /** Of the properties of a nested type, whose stack may want as text what is not text yet. */
  readonly spelling?: Spelling;
}

export type PartialInputs = InputsOf<PartialMap, Unknown>;

export type Inputs = InputsOf<ValueMap, never>;

export function areKnown(inputs: PartialInputs): inputs is Inputs {
  const { properties, metadata, updatePolicy, deletionPolicy, updateReplacePolicy, externalId } = inputs;
  return isKnown([
    properties,
    metadata,
    updatePolicy,
    inputs.creationPolicy ?? null,
    deletionPolicy ?? null,
    updateReplacePolicy ?? null,
    externalId ?? null,
  ]);
}

export interface Subject {
  readonly stack: StackDefinition;
  readonly resource: ResourceDefinition;
  readonly plugin: ResourceType;
}

export interface EvaluatedResource extends Subject {
  readonly inputs: PartialInputs;
}

/** What a message about the resource must not repeat. */
export function secretTexts({
  properties,
  metadata,
  externalId = '',
  marks,
  sources,
}: PartialInputs): string[] {
  return marks
    ? textsOf({
        value: new Map(Object.entries({ properties, metadata, externalId })),
        ...secrecyOf(marks, sources),
      })
    : [];
}
