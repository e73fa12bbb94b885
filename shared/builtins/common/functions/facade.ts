import {
  didYouMean,
  EMPTY_MAP,
  writtenText,
  type FunctionCall,
  type ResourceDefinition,
  type Value,
} from '../../../plugin.ts';
import type { Behaviour } from './arguments.ts';

type FacadePart = 'metadata' | 'updatePolicy' | 'deletionPolicy';

/** The behaviour of a function that reads the parent resource. `parts` has the format's name for each part. */
export function facadeReader(parts: ReadonlyMap<string, FacadePart>): Behaviour {
  const locate = (call: FunctionCall): [ResourceDefinition, FacadePart] => {
    const name = writtenText(call.argument) ?? '';
    const part = parts.get(name);
    if (!part) {
      const message = `the argument must be one of ${[...parts.keys()].join(', ')}`;
      throw call.error(message, didYouMean(name, parts.keys()));
    }
    const parent = call.stack.parentResource?.definition;
    if (!parent) throw call.error('a top-level stack has no parent resource to read');
    return [parent, part];
  };
  return {
    validate: (call) => void locate(call),
    result(call): Value {
      const [parent, part] = locate(call);
      const expression = parent[part];
      return (expression && call.evaluate(expression)) ?? (part === 'deletionPolicy' ? 'Delete' : EMPTY_MAP);
    },
  };
}
