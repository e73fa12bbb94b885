import type { ChangeView, PlanView, ValueChange } from '../../../shared/protocol/views.ts';
import { LIMITS } from '../../../shared/values/limits.ts';
import { Exact } from '../../../shared/values/values.ts';
import { PREVIEW_FIELDS, stackRequest, UPDATE_FIELDS, updateRequest } from '../common/requests.ts';
import { projectRoute, stackRoute, type Reply, type Route } from '../common/route.ts';

function valueChange({ before, after, unknown, secret }: ValueChange): object {
  return {
    before: before === undefined ? undefined : new Exact(before),
    after: after === undefined ? undefined : new Exact(after),
    unknown,
    secret,
  };
}

function resourceChange(view: ChangeView): object {
  const { type, at, change, certain, cause, chain, retained, leftover } = view;
  return {
    resource_path: [...view.parents, view.name],
    type,
    at,
    change,
    certain,
    cause,
    chain,
    differences: view.differences.map((difference) => ({
      section: difference.section,
      path: difference.path,
      ...valueChange(difference),
      forces_replacement: difference.forcesReplacement,
    })),
    destroys: view.destroys,
    retained,
    leftover,
    moved_from: view.movedFrom,
    contents_unknown: view.contentsUnknown,
    physical_resource_id: view.current?.physicalId,
  };
}

function planReply(
  action: 'create' | 'update' | 'restore',
  { resources, outputs, suggestedMoves, approval }: PlanView,
): Reply {
  const plan = {
    action,
    resources: resources.map(resourceChange),
    outputs: outputs.map((output) => ({
      output_key: output.name,
      change: output.change,
      ...valueChange(output),
    })),
    suggested_moves: suggestedMoves,
    approval,
  };
  return { body: { plan } };
}

function updatePlanRoute(id: string, method: 'PUT' | 'PATCH'): Route {
  return stackRoute({
    id,
    method,
    path: '/plan',
    summary: `Tells what a ${method} would do to the whole tree, property by property. It changes nothing.`,
    body: UPDATE_FIELDS,
    largestBody: LIMITS.bundleSize,
    handle: async ({ stack, body }) => planReply('update', await stack.plan(updateRequest(body, method))),
  });
}

export const planRoutes: readonly Route[] = [
  projectRoute({
    id: 'planStack',
    method: 'POST',
    path: '/stacks/plan',
    summary: 'Tells what a create would make, through nested stacks. It changes nothing.',
    body: PREVIEW_FIELDS,
    largestBody: LIMITS.bundleSize,
    handle: async ({ project, body }) =>
      planReply('create', await project.plan(body.stack_name, stackRequest(body))),
  }),
  updatePlanRoute('planUpdate', 'PUT'),
  updatePlanRoute('planPatch', 'PATCH'),
  stackRoute({
    id: 'planRestore',
    method: 'POST',
    path: '/snapshots/{snapshot_id}/plan',
    summary: 'Tells what restoring the snapshot would do to the whole tree. It changes nothing.',
    errorTypes: { 'not-found': 'NotFound' },
    handle: async (call) => planReply('restore', await call.stack.planRestore(call.segment('snapshot_id'))),
  }),
];
