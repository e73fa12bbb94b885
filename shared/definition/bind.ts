import type { Environment, Setting } from '../environment/environment.ts';
import { boundSpelling, parameterValue, writtenFor } from '../template/parameters.ts';
import type { ParameterSchema, Template } from '../template/template.ts';
import { didYouMean, type Diagnostics } from '../values/diagnostics.ts';
import { marksAfter, marksOf, secrecyOf } from '../values/marks.ts';
import { isKnown, MASK, UNKNOWN } from '../values/values.ts';
import type { Plugins } from './plugins.ts';

type Given = Pick<Environment, 'parameters' | 'parameterDefaults'>;

/** A parameter's value, converted and checked: `UNKNOWN` if it is at fault, `undefined` if it has none. */
export function bindParameter(
  schema: ParameterSchema,
  given: Given,
  plugins: Plugins,
  diagnostics: Diagnostics,
): Setting | undefined {
  const fallback: Setting = { value: schema.default ?? null, spelling: schema.spelling, at: schema.at };
  const setting = [
    given.parameters.get(schema.name),
    given.parameterDefaults.get(schema.name),
    fallback,
  ].find((candidate) => candidate && candidate.value !== null);
  if (!setting) return undefined;
  const { at = schema.at } = setting;
  const value = writtenFor(schema.type, setting);
  const secret = schema.hidden || setting.secret === true;
  if (schema.hidden && schema.dialect && value === MASK)
    diagnostics.error(
      'hidden-value',
      `Parameter "${schema.name}" is ${MASK}, which is how a hidden value is shown`,
      at,
      'Give it the real value',
    );
  const converted = isKnown(value)
    ? diagnostics.attempt(() => parameterValue(schema, value, plugins.constraints, { at, secret }), at)
    : undefined;
  const spelling = converted === undefined ? undefined : boundSpelling(schema, setting, converted);
  return {
    value: converted === undefined ? UNKNOWN : converted,
    ...(spelling !== undefined && { spelling }),
    ...(secret &&
      secrecyOf(schema.hidden || marksAfter(marksOf(setting), value, converted), setting.sources)),
  };
}

/** Every parameter's value. One with none is `UNKNOWN`, and a mistake if `needsValues` is set. */
export function bindParameters(
  template: Template,
  given: Given,
  plugins: Plugins,
  diagnostics: Diagnostics,
  needsValues: boolean,
): Map<string, Setting> {
  for (const [name, { at }] of given.parameters) {
    if (template.parameters.has(name)) continue;
    const hint = didYouMean(name, template.parameters.keys());
    diagnostics.error('unknown-parameter', `${template.file} has no parameter "${name}"`, at, hint);
  }
  const bound = new Map<string, Setting>();
  for (const schema of template.parameters.values()) {
    const setting = bindParameter(schema, given, plugins, diagnostics);
    if (!setting && needsValues)
      diagnostics.error('missing-parameter', `Parameter "${schema.name}" needs a value`, schema.at);
    bound.set(schema.name, setting ?? { value: UNKNOWN });
  }
  return bound;
}
