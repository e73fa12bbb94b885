// Tags between templates, the SDKs' lists and plain records.
import { fromJs, toJs, type Json, type Properties, type Value } from '../../../plugin.ts';
import { isArray, isObject } from './documents.ts';
import { isSystemTag, type Tags } from './ownership.ts';

export function tagsFromList(list: readonly { Key?: string; Value?: string }[] = []): Tags {
  return Object.fromEntries(list.map(({ Key = '', Value = '' }) => [Key, Value]));
}

export function tagList(tags: Tags): { Key: string; Value: string }[] {
  return Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
}

/** From a list of `Key` and `Value`, or from a map. */
export function tagsFromJson(json: Json | undefined): Tags {
  const text = (value: Json | undefined): string =>
    typeof value === 'string' ? value : JSON.stringify(value ?? '').replace(/^""$/, '');
  const pairs = isArray(json)
    ? json.filter(isObject).map((tag) => [tag.Key, tag.Value])
    : Object.entries(isObject(json) ? json : {});
  return Object.fromEntries(pairs.map(([key, value]) => [text(key), text(value)]));
}

/** The tags that the template gives. */
export function tagsOf(properties: Properties, property = 'Tags'): Tags {
  return tagsFromJson(toJs(properties.get(property) ?? null));
}

export function userTags(tags: Tags): Tags {
  return Object.fromEntries(Object.entries(tags).filter(([key]) => !isSystemTag(key)));
}

export interface TagChanges {
  readonly set: Tags;
  readonly remove: string[];
}

/** What turns `before` into `wanted`. It never removes Calor's tags or AWS's. */
export function tagChanges(before: Tags, wanted: Tags): TagChanges {
  return {
    set: Object.fromEntries(Object.entries(wanted).filter(([key, value]) => before[key] !== value)),
    remove: Object.keys(userTags(before)).filter((key) => !Object.hasOwn(wanted, key)),
  };
}

/** To spread into a read's `drift`: the real `Tags`, if they are not the template's. */
export function tagDrift(
  properties: Properties,
  real: Tags,
  form: 'list' | 'map' = 'list',
  property = 'Tags',
): Record<string, Value> {
  const own = userTags(real);
  const { set, remove } = tagChanges(own, userTags(tagsOf(properties, property)));
  if (Object.keys(set).length + remove.length === 0) return {};
  if (Object.keys(own).length === 0) return { [property]: null };
  return { [property]: fromJs(form === 'list' ? tagList(own) : own) };
}
