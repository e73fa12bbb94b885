import type { TypeSchema } from '../../../plugin.ts';
import type { MappedKind } from '../common/task.ts';

/** A provider template that ships with Calor, and what is checked of the resources that use it. */
export interface BuiltInTemplate
  extends Pick<MappedKind<unknown>, 'properties' | 'checks'>, Pick<TypeSchema, 'dependencies' | 'replaces'> {
  readonly name: string;
  /** The types that the environment maps to it. */
  readonly types: readonly string[];
  readonly text: string;
}
