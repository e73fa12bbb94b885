// Templates and environments among the files that Heat keeps.
import { readDocument } from '../../../shared/syntax/document.ts';
import { nodeValue } from '../../../shared/syntax/syntax.ts';
import { Diagnostics } from '../../../shared/values/diagnostics.ts';
import { isList, isMap, type Value, type ValueMap } from '../../../shared/values/values.ts';

const VERSION_KEYS = ['heat_template_version', 'HeatTemplateFormatVersion', 'AWSTemplateFormatVersion'];
const ENVIRONMENT_KEY =
  /^(?:parameters|parameter_defaults|parameter_merge_strategies|resource_registry|event_sinks|encrypted_param_names)$/;

/** As Heat reads it. */
function mapIn(text: string): ValueMap | undefined {
  const diagnostics = new Diagnostics(true);
  const value = diagnostics.attempt(() => nodeValue(readDocument('', text, diagnostics)));
  return isMap(value) ? value : undefined;
}

export function templateIn(text: string): ValueMap | undefined {
  const map = mapIn(text);
  return VERSION_KEYS.some((key) => map?.has(key)) ? map : undefined;
}

export function environmentIn(text: string): ValueMap | undefined {
  const map = mapIn(text);
  return map && [...map.keys()].every((key) => ENVIRONMENT_KEY.test(key)) ? map : undefined;
}

/** Changes every part, innermost first. `key` is that of the nearest map. */
export function transformed(value: Value, change: (part: Value, key: string) => Value, key = ''): Value {
  if (isList(value))
    return change(
      value.map((item) => transformed(item, change, key)),
      key,
    );
  if (!isMap(value)) return change(value, key);
  return change(new Map([...value].map(([name, item]) => [name, transformed(item, change, name)])), key);
}
