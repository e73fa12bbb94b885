import { fromJs, type ActionContext, type JsonObject, type Unfinished, type Value } from '../../../plugin.ts';

/** `stack-resource-suffix`, the same on every call for one action. */
export function physicalName({ stack, name, token }: ActionContext): string {
  return `${String(stack.identifier.name)}-${name}-${token.slice(-12)}`;
}

/** Asks to be called again at `deadline`. */
export function waitUntil(deadline: number, now: number): Unfinished {
  return { done: false, progress: null, seconds: (deadline - now) / 1000, deadline };
}

/** The `state` or `progress` that the calling plugin stored. Every member may be missing. */
export function stored<T>(json: JsonObject[string]): Partial<T> {
  return (typeof json === 'object' && json !== null ? json : {}) as Partial<T>;
}

/** Ordinary data as the attributes of an outcome. */
export function attributesFrom(facts: object): Record<string, Value> {
  return Object.fromEntries(Object.entries(facts).map(([name, fact]) => [name, fromJs(fact)]));
}
