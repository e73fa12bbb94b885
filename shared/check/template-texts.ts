// A template's text can be a value in another template, and then holds the defaults of its hidden parameters.
import type { Plugins } from '../definition/plugins.ts';
import { readDocument } from '../syntax/document.ts';
import { nodeValue } from '../syntax/syntax.ts';
import type { ParameterSchema } from '../template/template.ts';
import { Diagnostics } from '../values/diagnostics.ts';
import { marksFrom, type Marks } from '../values/marks.ts';
import { isList, isMap, type PartialValue, type Value } from '../values/values.ts';
import { compile } from './tree.ts';

/** Masks a text like any marks. Unlike `true`, they do not say that it was made from a secret. */
export const HOLDS_DEFAULTS: Marks = new Map([['hidden defaults', true]]);

/** Most long texts are scripts, which need not be parsed. */
function mayBeTemplate({ formats }: Plugins, text: string): boolean {
  return (
    /parameters/i.test(text) || [...formats.values()].some(({ versionKey }) => text.includes(versionKey))
  );
}

/** `undefined` if the value is not a template's text. */
export function readTemplateText(
  plugins: Plugins,
  text: PartialValue,
): { document: Value; hidden: ParameterSchema[] } | undefined {
  if (typeof text !== 'string' || !mayBeTemplate(plugins, text)) return undefined;
  const lenient = new Diagnostics(true);
  const root = lenient.attempt(() => readDocument('', text, lenient));
  const template = root && compile(plugins, { file: '', text: root, legacy: true }).template;
  const hidden = [...(template?.parameters.values() ?? [])].filter((parameter) => parameter.hidden);
  return template && { document: nodeValue(root), hidden };
}

/** The hidden parameters of the templates that a value holds as text, and of those that they hold in turn. */
export function hiddenWithin(plugins: Plugins, value: PartialValue): ParameterSchema[] {
  if (isList(value) || isMap(value)) return [...value.values()].flatMap((one) => hiddenWithin(plugins, one));
  const read = readTemplateText(plugins, value);
  return read ? [...read.hidden, ...hiddenWithin(plugins, read.document)] : [];
}

/** Marks each text in a value that is a template with a hidden default. */
export function templateTextMarks(plugins: Plugins, value: PartialValue): Marks | undefined {
  if (isList(value) || isMap(value))
    return marksFrom([...value.entries()].map(([key, one]) => [key, templateTextMarks(plugins, one)]));
  const hasDefault = hiddenWithin(plugins, value).some((one) => (one.default ?? '') !== '');
  return hasDefault ? HOLDS_DEFAULTS : undefined;
}
