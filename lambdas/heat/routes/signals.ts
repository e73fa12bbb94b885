import { rootRoute, type Route } from '../common/route.ts';

function signalRoute(id: string, method: 'POST' | 'PUT'): Route {
  return rootRoute({
    id,
    method,
    path: '/v1/signal/{stack_id}/{resource_name}/{token}',
    summary: "Signals one resource. The URL's token is the only credential.",
    body: 'any',
    errorTypes: { invalid: 'Invalid' },
    handle: (call) =>
      call.engine.signal(
        call.segment('stack_id'),
        call.segment('resource_name'),
        call.segment('token'),
        call.rawBody,
      ),
  });
}

/** Heat's handles are POSTed to, and CloudFormation's are PUT. */
export const signalRoutes: readonly Route[] = [
  signalRoute('postSignal', 'POST'),
  signalRoute('putSignal', 'PUT'),
];
