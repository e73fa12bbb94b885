import type { ConstraintPlugin } from '../../plugin.ts';
import { advice, CONSTRAINTS, entryFault, entryOf, needsNoEntry, setting } from './common/table.ts';
import { MARKER } from './environment.ts';

/** Has the table answer a constraint that would otherwise need an OpenStack cloud. */
export function withTable(constraint: ConstraintPlugin): ConstraintPlugin {
  const kind = CONSTRAINTS.get(constraint.name);
  if (kind === undefined) return constraint;
  return {
    ...constraint,
    checkerFor(defaults) {
      if (setting(defaults, MARKER) !== true) return undefined;
      return (value) => {
        if (typeof value !== 'string' || value === '') return undefined;
        const entry = entryOf(defaults, kind, value);
        if (entry === undefined)
          return needsNoEntry(kind, value) ? undefined : `is not in the table. ${advice(kind, value)}`;
        const fault = entryFault(kind, value, entry);
        return fault && `cannot be used. ${fault}`;
      };
    },
  };
}
