import { encode } from '../../values/codec.ts';
import { groupBy } from '../../values/groups.ts';
import { identical } from '../../values/values.ts';
import type { ChangeView, PlanView } from '../../protocol/views.ts';

function pathOf({ parents, name }: ChangeView): string {
  return [...parents, name].join('/');
}

/** A property that is not known yet could turn out the same. */
function looksLike(gone: ChangeView, fresh: ChangeView): boolean {
  const isOpen = (key: string): boolean =>
    fresh.differences.some(
      ({ section, path, unknown }) => section === 'properties' && unknown && path[0] === key,
    );
  const keys = new Set([...gone.properties.keys(), ...fresh.properties.keys()]);
  return [...keys].every(
    (key) => isOpen(key) || identical(gone.properties.get(key) ?? null, fresh.properties.get(key) ?? null),
  );
}

/** Comparing every pair of a larger lot would be slow, and could hardly find a sole match. */
const MOST_COMPARED = 200;

/** Pairs a delete with a create of the same type that looks like it, where there is no other candidate. */
export function suggestMoves(changes: readonly ChangeView[]): PlanView['suggestedMoves'] {
  const candidates = changes.filter(
    ({ certain, leftover, change }) => certain && !leftover && (change === 'delete' || change === 'create'),
  );
  const lots = groupBy(candidates, ({ type, properties }) => encode([type, [...properties.keys()].sort()]));
  const moves = [...lots.values()].flatMap((lot) => {
    const those = (kind: string) => lot.filter(({ change }) => change === kind).slice(0, MOST_COMPARED);
    const fresh = those('create');
    return those('delete').flatMap((old) => {
      const alike = fresh.filter((candidate) => looksLike(old, candidate));
      const [match, rival] = alike.length > 1 ? alike.filter(({ name }) => name === old.name) : alike;
      return match && !rival ? { from: pathOf(old), to: pathOf(match) } : [];
    });
  });
  // Moving a nested stack moves all that it holds.
  const isSole = ({ from, to }: (typeof moves)[number]): boolean =>
    !moves.some((other) => from.startsWith(`${other.from}/`) || (other.to === to && other.from !== from));
  return moves.filter((move) => move.from !== move.to && isSole(move));
}
