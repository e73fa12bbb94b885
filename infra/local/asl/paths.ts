// Paths and payload templates, compiled to functions. A path is `$` or `$$`, then `.name` and `[0]` steps.
import type { Json, JsonObject } from '../../../shared/values/values.ts';
import { runtimeError, StatesError } from './errors.ts';

/** Picks from a state's data or from the context object. */
export type Select = (data: Json, context: JsonObject) => Json;
/** Puts a result into a copy of a state's input. */
export type Merge = (input: Json, result: Json) => Json;

type Step = string | number;

const CONTEXT_PATHS = new Set(['$$.Execution.Id', '$$.Execution.Name', '$$.Task.Token']);

export function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function stepsOf(path: string): Step[] {
  if (!/^\$(?:\.[\w-]+|\[\d+\])*$/.test(path)) throw new Error(`the path ${path} is not supported`);
  return [...path.matchAll(/\.([\w-]+)|\[(\d+)\]/g)].map(([, name, index]) => name ?? Number(index));
}

function child(parent: Json | undefined, step: Step): Json | undefined {
  if (typeof step === 'number') return Array.isArray(parent) ? (parent as Json[])[step] : undefined;
  return isObject(parent) && Object.hasOwn(parent, step) ? parent[step] : undefined;
}

export function compilePath(path: string): Select {
  const inContext = CONTEXT_PATHS.has(path);
  const steps = stepsOf(inContext ? path.slice(1) : path);
  return (data, context) => {
    const found = steps.reduce<Json | undefined>(child, inContext ? context : data);
    if (found === undefined) throw runtimeError(`The path ${path} matches nothing`);
    return found;
  };
}

/** InputPath or OutputPath. */
export function compileFilter(path: string | null = '$'): Select {
  return path === null ? () => ({}) : compilePath(path);
}

export function compileResultPath(path: string | null = '$'): Merge {
  if (path === null) return (input) => input;
  const names = stepsOf(path).map((step) => {
    if (typeof step === 'number') throw new Error(`the ResultPath ${path} is not supported`);
    return step;
  });
  const place = (target: Json | undefined, depth: number, result: Json): Json => {
    const name = names[depth];
    if (name === undefined) return result;
    if (target !== undefined && !isObject(target)) {
      throw new StatesError('States.ResultPathMatchFailure', `The ResultPath ${path} does not fit the input`);
    }
    return { ...target, [name]: place(child(target, name), depth + 1, result) };
  };
  return (input, result) => place(input, 0, result);
}

function compileField(name: string, value: Json): readonly [string, Select] {
  if (!name.endsWith('.$')) return [name, compileTemplate(value)];
  if (typeof value !== 'string') throw new Error(`the field ${name} must be a path`);
  return [name.slice(0, -2), compilePath(value)];
}

/** Parameters or ResultSelector. With none, data passes unchanged. */
export function compileTemplate(template: Json | undefined): Select {
  if (template === undefined) return (data) => data;
  if (Array.isArray(template)) {
    const items = (template as Json[]).map(compileTemplate);
    return (data, context) => items.map((select) => select(data, context));
  }
  if (!isObject(template)) return () => template;
  const fields = Object.entries(template).map(([name, value]) => compileField(name, value ?? null));
  if (new Map(fields).size < fields.length) throw new Error('a field is given both as a value and as a path');
  return (data, context) => Object.fromEntries(fields.map(([name, select]) => [name, select(data, context)]));
}
