// SQS and SNS keep their settings as a flat map of text.
import type { Json, JsonObject } from '../../../plugin.ts';
import { parsed } from '../common/compare.ts';
import type { Change } from './named.ts';

/** By name, the text that puts a setting back to its default. */
export type Defaults = Readonly<Record<string, string>>;

export function asText(json: Json): string {
  return typeof json === 'string' ? json : JSON.stringify(json);
}

export function changedAttributes(defaults: Defaults, change: Change<JsonObject>): Record<string, string> {
  const changed = Object.entries(defaults).filter(([name]) => change.has(name));
  return Object.fromEntries(changed.map(([name, unset]) => [name, asText(change.wanted[name] ?? unset)]));
}

/** The settings as properties. One that is not reported has its default. */
export function attributeModel(defaults: Defaults, attributes: Readonly<Record<string, string>>): JsonObject {
  const typed = (text: string): Json | undefined =>
    /^(?:true|false|0|[1-9]\d{0,9})$/.test(text) ? (JSON.parse(text) as Json) : parsed(text || undefined);
  return Object.fromEntries(
    Object.entries(defaults).map(([name, unset]) => [name, typed(attributes[name] ?? unset)]),
  );
}
