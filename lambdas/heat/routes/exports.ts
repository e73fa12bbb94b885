import type { ExportView } from '../../../shared/protocol/views.ts';
import { projectRoute, type Route } from '../common/route.ts';

function stackBody({ id, name }: ExportView['stack']): object {
  return { id, stack_name: name };
}

export const exportRoutes: readonly Route[] = [
  projectRoute({
    id: 'listExports',
    method: 'GET',
    path: '/exports',
    summary: 'Lists the values that stacks export, and the stacks that import each.',
    async handle({ project }) {
      const exports = (await project.exports()).map(({ stack, importers, ...rest }) => ({
        ...rest,
        stack: stackBody(stack),
        imported_by: importers.map(stackBody),
      }));
      return { body: { exports } };
    },
  }),
];
