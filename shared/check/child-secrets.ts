// What of a nested stack is secret, given what is in its parent's properties.
import { secretTexts, type EvaluatedResource, type PartialInputs } from '../definition/inputs.ts';
import { isNested, type ChildStack } from '../definition/resource-plugin.ts';
import { entriesOf, type Section, type Template } from '../template/template.ts';
import { marksAfter, marksAt, type Marks } from '../values/marks.ts';
import { scrub } from '../values/secrets.ts';
import { partOf } from '../values/spelling.ts';
import { pythonText } from '../values/text.ts';
import { identical, isMap, type PartialMap, type PartialValue } from '../values/values.ts';
import { HOLDS_DEFAULTS } from './template-texts.ts';

/** The marks of the parameters that a nested type has picked out of its properties. */
export function parameterMarks(
  { properties, marks: all }: PartialInputs,
  parameters: PartialMap,
): Marks | undefined {
  const marks = marksAt(all, 'properties');
  if (!marks || identical(properties, parameters)) return marks;
  const [name] =
    [...(isMap(properties) ? properties : [])].find(
      ([, value]) => isMap(value) && identical(value, parameters),
    ) ?? [];
  return name === undefined || marksAt(marks, name);
}

/** Those of one member's `properties` or `metadata`. */
export function memberMarks(
  { plugin, inputs }: EvaluatedResource,
  part: 'properties' | 'metadata',
  value: PartialValue,
): Marks | undefined {
  const marks = marksAt(inputs.marks, 'properties');
  const given = isNested(plugin) ? plugin.memberProperties : undefined;
  if (!marks || !given) return marks && true;
  const path = part === 'properties' ? given : [...given.slice(0, -1), part];
  const written = path.reduce(
    (whole: PartialValue | undefined, key) => partOf(whole, key),
    inputs.properties,
  );
  return marksAfter(marksAt(marks, ...path), written, value);
}

/** The secrets that a nested stack's own template or environment was made from, if any. */
export function secretSourcesOf(
  { inputs }: EvaluatedResource,
  { template, environment }: ChildStack,
): string[] | undefined {
  const texts = secretTexts(inputs);
  const holds = (text: string): boolean => {
    const [name] =
      [...(isMap(inputs.properties) ? inputs.properties : [])].find(([, value]) => value === text) ?? [];
    // Text that a type has put together has no marks of its own.
    return name === undefined
      ? scrub(text, texts) !== text
      : !identical(marksAt(inputs.marks, 'properties', name) ?? HOLDS_DEFAULTS, HOLDS_DEFAULTS);
  };
  const isSecret =
    texts.length > 0 &&
    (('text' in template && holds(template.text)) ||
      (environment !== undefined && holds(pythonText(environment))));
  return isSecret ? [...new Set(texts)] : undefined;
}

/** Descriptions are shown as they are, and may be where the secret went. */
export function withoutDescriptions(template: Template): Template {
  const bare = <T extends { name: string }>(section: Section<T>): Map<string, T> =>
    new Map(entriesOf(section).map((entry) => [entry.name, { ...entry, description: undefined }]));
  const { parameters, resources, outputs } = template;
  return {
    ...template,
    description: undefined,
    parameters: bare(parameters),
    resources: bare(resources),
    outputs: bare(outputs),
  };
}
