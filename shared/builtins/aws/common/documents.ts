// Properties as the plain JSON that AWS's APIs take and give.
import {
  declared,
  identical,
  toJs,
  type ChangeContext,
  type Json,
  type JsonObject,
  type Properties,
} from '../../../plugin.ts';

export function isArray(json: Json | undefined): json is readonly Json[] {
  return Array.isArray(json);
}

export function isObject(json: Json | undefined): json is JsonObject {
  return typeof json === 'object' && json !== null && !isArray(json);
}

/** The properties that are set. The schema has checked them, so a caller may name their shape. */
export function documentOf<Document = JsonObject>(properties: Properties): Document {
  const set = [...properties.values].filter(([, value]) => value !== null);
  return toJs(new Map(set)) as Document;
}

/** What a path such as `Code/ZipFile` leads to. At a `*` it gives a list, of what each item leads to. */
export function valueAt(json: Json | undefined, path: string): Json | undefined {
  const [step = '', ...rest] = path.split('/');
  const onward = (next: Json | undefined): Json | undefined =>
    rest.length > 0 ? valueAt(next, rest.join('/')) : next;
  if (step !== '*') return isObject(json) ? onward(declared(json, step)) : undefined;
  const found = isArray(json) ? json.flatMap((item) => [onward(item) ?? null]) : [];
  return found.some((item) => item !== null) ? found : undefined;
}

/** The same in properties. It goes through maps key by key, so that an unknown value beside the path is not read. */
export function propertyAt(source: Properties, path: string): Json | undefined {
  const [step = '', ...rest] = path.split('/');
  if (rest.length > 0 && rest[0] !== '*') return propertyAt(source.section(step), rest.join('/'));
  const value = toJs(source.get(step) ?? null);
  return (rest.length > 0 ? valueAt(value, rest.join('/')) : value) ?? undefined;
}

export type PropertyChange = Pick<ChangeContext, 'properties' | 'previous'>;

/** Whether one of these properties changes, or is not known yet. */
export function mayChange({ properties, previous }: PropertyChange, names: readonly string[]): boolean {
  return names.some(
    (name) => !identical(previous.partial.get(name) ?? null, properties.partial.get(name) ?? null),
  );
}

/**
 * For `handles`: whether every property that is set is among `paths`. A path such as
 * `Indexes/IndexName` allows that key of a map, or of each map in a list.
 */
export function hasOnly(properties: Properties, paths: readonly string[]): boolean {
  const fits = (json: Json | undefined, prefix: string): boolean => {
    if (isArray(json)) return json.every((item) => fits(item, prefix));
    if (!isObject(json)) return false;
    return Object.entries(json).every(
      ([key, value]) =>
        value === null ||
        paths.includes(prefix + key) ||
        (paths.some((path) => path.startsWith(`${prefix}${key}/`)) && fits(value, `${prefix}${key}/`)),
    );
  };
  return fits(documentOf(properties), '');
}

export function textOfScalar(json: Json | undefined): string | undefined {
  return typeof json === 'object' || json === undefined ? undefined : String(json);
}
