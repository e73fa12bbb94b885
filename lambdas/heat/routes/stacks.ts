import type { Stack } from '../../../shared/engine/api/stack.ts';
import { LIMITS } from '../../../shared/values/limits.ts';
import { Exact, type Value } from '../../../shared/values/values.ts';
import { flag } from '../../http/fields.ts';
import { CREATE_FIELDS, createRequest, UPDATE_FIELDS, updateRequest } from '../common/requests.ts';
import { projectRoute, stackRoute, type Route } from '../common/route.ts';
import { outputDetail, outputSummary, stackDetail, stackStatus } from '../views/stacks.ts';

function updateRoute(id: string, method: 'PUT' | 'PATCH', summary: string): Route {
  return stackRoute({
    id,
    method,
    path: '',
    summary,
    status: 202,
    body: UPDATE_FIELDS,
    largestBody: LIMITS.bundleSize,
    findable: true,
    async handle({ stack, body }) {
      return { body: { operation: await stack.update(updateRequest(body, method)) } };
    },
  });
}

function partRoute(id: string, path: string, summary: string, read: (stack: Stack) => Promise<Value>): Route {
  return stackRoute({
    id,
    method: 'GET',
    path,
    summary,
    findable: true,
    handle: async ({ stack }) => ({ body: new Exact(await read(stack)) }),
  });
}

function createRoute(route: Pick<Route, 'id' | 'path' | 'summary' | 'largestBody'>): Route {
  return projectRoute({
    ...route,
    method: 'POST',
    status: 201,
    body: CREATE_FIELDS,
    async handle({ project, links, body }) {
      const { view } = await project.create(body.stack_name, createRequest(body));
      return {
        body: { stack: { id: view.id, links: [links.to('self', view)] } },
        location: links.href(view),
      };
    },
  });
}

export const stackRoutes: readonly Route[] = [
  createRoute({
    id: 'createStack',
    path: '/stacks',
    summary: 'Starts to create or adopt a stack.',
    largestBody: LIMITS.bundleSize,
  }),
  createRoute({
    id: 'adoptStack',
    path: '/adoptions',
    summary: 'Starts to adopt a stack, with room for the largest export.',
    largestBody: LIMITS.exportSize,
  }),
  stackRoute({
    id: 'showStack',
    method: 'GET',
    path: '',
    summary: 'Shows a stack.',
    query: { resolve_outputs: flag('False leaves the outputs out.') },
    findable: true,
    async handle({ stack, links, query }) {
      const { view } = stack;
      const [description, parameters, outputs] = await Promise.all([
        stack.description(),
        stack.parameters(),
        query.resolve_outputs === false || view.deletedAt !== undefined ? undefined : stack.outputs(),
      ]);
      const detail = stackDetail({ ...view, description }, parameters, links);
      return { body: { stack: { ...detail, ...stackStatus(view), outputs: outputs?.map(outputDetail) } } };
    },
  }),
  updateRoute('updateStack', 'PUT', 'Starts an update to a whole new definition.'),
  updateRoute('patchStack', 'PATCH', 'Starts an update that keeps whatever is left out.'),
  stackRoute({
    id: 'deleteStack',
    method: 'DELETE',
    path: '',
    summary: 'Starts to delete a stack.',
    status: 204,
    findable: true,
    async handle({ stack }) {
      await stack.delete();
      return {};
    },
  }),
  stackRoute({
    id: 'abandonStack',
    method: 'DELETE',
    path: '/abandon',
    summary: 'Deletes a stack but not its resources, and gives its export.',
    query: {
      whole: flag('Refuses if an unfinished update has left resources that the export cannot hand on.'),
    },
    handle: async ({ stack, query }) => ({ body: await stack.abandon(query) }),
  }),
  stackRoute({
    id: 'exportStack',
    method: 'GET',
    path: '/export',
    summary: 'Gives what is needed to adopt the stack, hidden values included.',
    handle: async ({ stack }) => ({ body: await stack.export() }),
  }),
  partRoute('showTemplate', '/template', "Shows a stack's template.", (stack) => stack.template()),
  partRoute('showEnvironment', '/environment', "Shows a stack's environment.", (stack) =>
    stack.environment(),
  ),
  partRoute('showFiles', '/files', "Shows a stack's files.", (stack) => stack.files()),
  stackRoute({
    id: 'listOutputs',
    method: 'GET',
    path: '/outputs',
    summary: "Lists a stack's outputs, without their values.",
    handle: async ({ stack }) => ({ body: { outputs: (await stack.outputNames()).map(outputSummary) } }),
  }),
  stackRoute({
    id: 'showOutput',
    method: 'GET',
    path: '/outputs/{output_key}',
    summary: 'Shows one output.',
    errorTypes: { 'not-found': 'NotFound' },
    async handle(call) {
      const [output] = (await call.stack.outputs(call.segment('output_key'))).map(outputDetail);
      return { body: { output } };
    },
  }),
];
