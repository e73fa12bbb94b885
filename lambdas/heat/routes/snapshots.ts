import pMap from 'p-map';
import { ifFound } from '../../http/errors.ts';
import { text } from '../../http/fields.ts';
import { stackRoute, type Route } from '../common/route.ts';
import { snapshotDetail } from '../views/stacks.ts';
import { APPROVAL } from '../common/requests.ts';

const READS_AT_ONCE = 4;

const ONE = { path: '/snapshots/{snapshot_id}', errorTypes: { 'not-found': 'NotFound' } };

export const snapshotRoutes: readonly Route[] = [
  stackRoute({
    id: 'createSnapshot',
    method: 'POST',
    path: '/snapshots',
    summary: 'Starts a snapshot.',
    body: { name: text("The snapshot's name.") },
    handle: async ({ stack, body }) => ({ body: snapshotDetail(await stack.snapshot(body.name)) }),
  }),
  stackRoute({
    id: 'listSnapshots',
    method: 'GET',
    path: '/snapshots',
    summary: "Lists a stack's snapshots.",
    async handle({ stack }) {
      const whole = await pMap(await stack.snapshots(), ({ id }) => ifFound(stack.showSnapshot(id)), {
        concurrency: READS_AT_ONCE,
      });
      return {
        body: { snapshots: whole.flatMap((snapshot) => (snapshot ? [snapshotDetail(snapshot)] : [])) },
      };
    },
  }),
  stackRoute({
    ...ONE,
    id: 'showSnapshot',
    method: 'GET',
    summary: 'Shows a snapshot.',
    async handle(call) {
      return {
        body: { snapshot: snapshotDetail(await call.stack.showSnapshot(call.segment('snapshot_id'))) },
      };
    },
  }),
  stackRoute({
    ...ONE,
    id: 'deleteSnapshot',
    method: 'DELETE',
    summary: 'Deletes a snapshot.',
    status: 204,
    handle: (call) => call.stack.deleteSnapshot(call.segment('snapshot_id')),
  }),
  stackRoute({
    ...ONE,
    id: 'restoreSnapshot',
    method: 'POST',
    path: `${ONE.path}/restore`,
    summary: 'Starts to bring the stack back to a snapshot.',
    status: 202,
    body: { approval: APPROVAL },
    handle: (call) => call.stack.restore(call.segment('snapshot_id'), call.body),
  }),
];
