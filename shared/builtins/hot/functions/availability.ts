import type { Availability, FunctionCall, FunctionPlugin } from '../../../plugin.ts';

type Places = Pick<FunctionPlugin, 'formats' | 'conditionFormats'>;

/** The first HOT version that has a function in values, and in conditions. Without one, none has. */
export function since(first: { readonly values?: string; readonly conditions?: string }): Places {
  const from = (version: string | undefined): Availability[] =>
    version ? [{ format: 'hot', since: version }] : [];
  return { formats: from(first.values), conditionFormats: from(first.conditions) };
}

export function isAtLeast(call: FunctionCall, version: string): boolean {
  return call.stack.template.version >= version;
}
