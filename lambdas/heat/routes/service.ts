// What the service says of itself.
import { VERSION } from '../common/openapi.ts';
import { projectRoute, rootRoute, type Route } from '../common/route.ts';

export const serviceRoutes: readonly Route[] = [
  rootRoute({
    id: 'listVersions',
    method: 'GET',
    path: '/',
    summary: 'Lists the versions of the API.',
    status: 300,
    handle: ({ base }) => ({
      body: { versions: [{ id: 'v1.0', status: 'CURRENT', links: [{ rel: 'self', href: `${base}/v1/` }] }] },
    }),
  }),
  projectRoute({
    id: 'showBuildInfo',
    method: 'GET',
    path: '/build_info',
    summary: "Shows Calor's version.",
    handle: () => ({ body: { api: { revision: VERSION }, engine: { revision: VERSION } } }),
  }),
  projectRoute({
    id: 'listServices',
    method: 'GET',
    path: '/services',
    summary: 'Always empty: there are no engine processes to list.',
    handle: () => ({ body: { services: [] } }),
  }),
];
