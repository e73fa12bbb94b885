import {
  defineScalarTag,
  dump,
  DUMP_SCHEMA,
  NOT_RESOLVED,
  realMapTag,
  type ScalarTagDefinition,
} from 'js-yaml';
import { compareText, floatText, plainScalar, type Value } from '../../../plugin.ts';

/** YAML 1.1 reads a number as a float only if it has a point. */
function yamlFloat(value: number): string {
  return floatText(value)
    .replace(/inf|nan/, '.$&')
    .replace(/^(-?\d+)e/, '$1.0e');
}

/** Writes one kind of number, and has text that would read as one put in quotes. */
function numberTag<T>(
  name: string,
  kind: 'bigint' | 'number',
  represent: (value: T) => string,
): ScalarTagDefinition {
  return defineScalarTag<unknown>(`tag:yaml.org,2002:${name}`, {
    implicit: true,
    identify: (value) => typeof value === kind,
    represent,
    resolve(text) {
      const value = plainScalar(text);
      return typeof value === kind ? value : NOT_RESOLVED;
    },
  });
}

const SCHEMA = DUMP_SCHEMA.withTags(
  realMapTag,
  numberTag('int', 'bigint', String),
  numberTag('float', 'number', yamlFloat),
);

/** YAML, by default with sorted keys, that a YAML 1.1 reader, such as cloud-init's, reads back as `value`. */
export function yamlText(value: Value, { sortKeys = true } = {}): string {
  return dump(value, {
    schema: SCHEMA,
    sortKeys: sortKeys && compareText,
    noRefs: true,
    seqNoIndent: true,
    lineWidth: -1,
  });
}
