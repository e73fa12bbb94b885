import { entityNotFound, ifFound } from '../../http/errors.ts';
import { projectRoute, STACK_PATH, type Route } from '../common/route.ts';

/** The redirect to a stack's route. Heat's clients learn a stack's ID from it. */
export function lookupRoute({ id, method, path }: Route): Route {
  const below = path.slice(STACK_PATH.length);
  return projectRoute({
    id: `${id}ByIdentity`,
    method,
    path: `/stacks/{stack_name}${below}`,
    summary: `Finds a stack by its name, ID or ARN, and redirects to ${id}.`,
    status: 302,
    async handle(call) {
      const identity = call.segment('stack_name');
      const stack = await ifFound(call.project.stack(identity));
      if (!stack) throw entityNotFound('Stack', identity);
      return { location: call.links.href(stack.view) + below + call.url.search };
    },
  });
}
