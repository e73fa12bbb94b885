// What a server calls. The URL's token is the only credential.
import { rootRoute, type Route } from '../common/route.ts';
import { Software } from './software-records.ts';

export const serverRoutes: readonly Route[] = [
  rootRoute({
    id: 'signalDeployment',
    method: 'POST',
    path: '/v1/signal/deployments/{project}/{deployment_id}/{token}',
    summary: 'Takes the outputs of one run of a deployment.',
    body: 'any',
    errorTypes: { invalid: 'Invalid' },
    async handle(call) {
      const software = new Software(call.engine.project(call.segment('project')));
      await software.signal(call.segment('deployment_id'), call.segment('token'), call.rawBody);
    },
  }),
  rootRoute({
    id: 'showDocument',
    method: 'GET',
    path: '/v1/signal/{stack_id}/{resource_name}/{token}/{document}',
    summary: "Gives a document of one resource, such as a server's metadata.",
    handle: async (call) => ({
      text: await call.engine.document({
        stackId: call.segment('stack_id'),
        resource: call.segment('resource_name'),
        token: call.segment('token'),
        document: call.segment('document'),
      }),
    }),
  }),
];
