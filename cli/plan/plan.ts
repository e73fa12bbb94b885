// A plan as the API gives it, and the questions that commands ask of one.
import * as v from 'valibot';
import type { Value } from '../../shared/values/values.ts';
import { member, position, read, readAll, type Read } from '../common/replies.ts';

const flag = v.optional(v.boolean(), false);
const names = v.array(v.string());
const sides = { unknown: flag, secret: flag };

const differenceReply = v.object({
  section: v.string(),
  path: v.array(v.union([v.string(), v.number()])),
  forces_replacement: flag,
  repairs_drift: flag,
  ...sides,
});

const changeReply = v.object({
  resource_path: names,
  type: v.string(),
  at: v.nullish(position),
  change: v.picklist(['create', 'update', 'replace', 'delete', 'none', 'refuse']),
  certain: v.boolean(),
  cause: v.nullish(v.string()),
  chain: v.nullish(names, []),
  destroys: v.nullish(names, []),
  retained: flag,
  leftover: flag,
  imported_from: v.nullish(v.string()),
  moved_from: v.nullish(names),
  contents_unknown: flag,
  unlisted: v.nullish(v.number(), 0),
});

const driftReply = v.object({
  resource_path: names,
  type: v.string(),
  status: v.picklist(['modified', 'deleted', 'unknown']),
  reason: v.nullish(v.string()),
});

const outputReply = v.object({
  output_key: v.string(),
  change: v.picklist(['create', 'update', 'delete', 'none']),
  ...sides,
});

const planReply = v.object({
  action: v.picklist(['create', 'update', 'restore']),
  suggested_moves: v.nullish(v.array(v.object({ from: v.string(), to: v.string() })), []),
  settings: v.nullish(
    v.array(v.object({ setting: v.string(), before: v.unknown(), after: v.unknown() })),
    [],
  ),
  risks: v.nullish(names, []),
  refusals: v.nullish(names, []),
  approval: v.nullish(v.string()),
  /** If it is saved. */
  id: v.nullish(v.string()),
});

export type Difference = Read<typeof differenceReply>;
export type Change = Read<typeof changeReply> & { readonly differences: readonly Difference[] };
export type Drift = Read<typeof driftReply> & { readonly differences: readonly Difference[] };
export type OutputChange = Read<typeof outputReply>;
export type Plan = Read<typeof planReply> & {
  readonly resources: readonly Change[];
  readonly outputs: readonly OutputChange[];
  readonly drift: readonly Drift[];
};

export function readPlan(reply: Value): Plan {
  const raw = member(reply, 'plan');
  return {
    ...read(planReply, raw),
    resources: readAll(changeReply, member(raw, 'resources')).map((change) => ({
      ...change,
      differences: readAll(differenceReply, member(change.raw, 'differences')),
    })),
    drift: readAll(driftReply, member(raw, 'drift') ?? []).map((drift) => ({
      ...drift,
      differences: readAll(differenceReply, member(drift.raw, 'differences')),
    })),
    outputs: readAll(outputReply, member(raw, 'outputs')),
  };
}

export function isTouched({ change, moved_from }: Change): boolean {
  return change !== 'none' || Boolean(moved_from);
}

export function hasChanges({ action, resources, outputs }: Plan): boolean {
  return action === 'create' || resources.some(isTouched) || outputs.some(({ change }) => change !== 'none');
}

/** Of the resources that are sure to change. */
export function certainPaths({ resources }: Plan): Change['resource_path'][] {
  return resources
    .filter(({ change, certain }) => certain && change !== 'none')
    .map((one) => one.resource_path);
}

/** Whether certain or not. */
export function losses({ resources }: Plan): Change[] {
  return resources.filter(
    ({ change, retained, destroys }) =>
      destroys.length > 0 || ((change === 'delete' || change === 'replace') && !retained),
  );
}

/** Throws if the run is sure to fail. */
export function checkNotRefused({ resources, refusals }: Plan): void {
  if (refusals.length > 0) throw new Error(`Nothing was changed, since a policy refuses it: ${refusals[0]}`);
  const refused = resources.find(({ change, certain }) => change === 'refuse' && certain);
  if (refused)
    throw new Error(
      `Nothing was changed, since ${refused.resource_path.join('/')} would be refused: ${refused.cause}`,
    );
}
