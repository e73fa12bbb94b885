// The routes that check a template and change nothing.
import { hiddenWithin } from '../../../shared/check/template-texts.ts';
import type { Stack } from '../../../shared/engine/api/stack.ts';
import type { StackName } from '../../../shared/protocol/views.ts';
import { TemplateError } from '../../../shared/values/diagnostics.ts';
import { LIMITS } from '../../../shared/values/limits.ts';
import { fieldKind, flag } from '../../http/fields.ts';
import {
  PREVIEW_FIELDS,
  stackRequest,
  TEMPLATE_FIELDS,
  templateRequest,
  UPDATE_FIELDS,
  updateRequest,
} from '../common/requests.ts';
import { projectRoute, stackRoute, type Route } from '../common/route.ts';
import { NO_ID, pathKey, resourceChanges, resourceTree } from '../views/previews.ts';
import { outputDetail, stackDetail } from '../views/stacks.ts';
import { ValidationReport } from '../views/validation.ts';

const showNested = flag('Includes nested stacks.');

const errorCodes = fieldKind({ type: 'string' }, 'comma-delimited integers', (value) =>
  typeof value === 'string' && /^[\d, ]*$/.test(value) ? value : undefined,
);

async function nestedStacks(stack: Stack, depth: number): Promise<Map<string, StackName>> {
  const resources = await stack.resources({ depth });
  return new Map(
    resources.flatMap(({ parents, name, nested }) => (nested ? [[pathKey([...parents, name]), nested]] : [])),
  );
}

function updatePreviewRoute(id: string, method: 'PUT' | 'PATCH'): Route {
  return stackRoute({
    id,
    method,
    path: '/preview',
    summary: `Tells what a ${method} of the stack would change.`,
    query: { show_nested: showNested },
    body: UPDATE_FIELDS,
    largestBody: LIMITS.bundleSize,
    async handle({ engine, project, stack, query, body }) {
      const { plugins, maxDepth } = engine.setup;
      const { resources } = await stack.plan(updateRequest(body, method));
      const changes = resources.filter(
        ({ parents, leftover }) => !leftover && (query.show_nested || parents.length === 0),
      );
      // Unless it looks into a nested stack, Heat takes it to be updated.
      const shown = changes.map((view) =>
        view.nested && view.change === 'none' && !query.show_nested
          ? { ...view, change: 'update' as const }
          : view,
      );
      const nested = query.show_nested ? await nestedStacks(stack, maxDepth) : undefined;
      const preview = { plugins, project: project.name, top: stack.view, nested };
      return { body: { resource_changes: resourceChanges(shown, preview) } };
    },
  });
}

export const previewRoutes: readonly Route[] = [
  projectRoute({
    id: 'previewStack',
    method: 'POST',
    path: '/stacks/preview',
    summary: 'Tells what a create would make.',
    body: PREVIEW_FIELDS,
    largestBody: LIMITS.bundleSize,
    async handle({ engine, project, links, body }) {
      const request = stackRequest(body);
      const { description, parameters, outputs, resources } = await project.plan(body.stack_name, request);
      const top = { name: body.stack_name, id: NO_ID };
      const preview = { plugins: engine.setup.plugins, project: project.name, top };
      const ids = parameters.has('OS::stack_name') ? [['OS::stack_id', NO_ID] as const] : [];
      const { tags = [], disableRollback = true, timeoutMinutes } = request;
      const view = { ...top, description, tags, disableRollback, timeoutMinutes };
      const stack = {
        ...stackDetail(view, new Map([...ids, ...parameters]), links),
        outputs: outputs.map(({ name, description }) =>
          outputDetail({ name, description, value: null, secret: false }),
        ),
        resources: resourceTree(resources, preview),
      };
      return { body: { stack } };
    },
  }),
  updatePreviewRoute('previewUpdate', 'PUT'),
  updatePreviewRoute('previewPatch', 'PATCH'),
  projectRoute({
    id: 'validateTemplate',
    method: 'POST',
    path: '/validate',
    summary: 'Checks a template and its nested stacks, and describes its parameters.',
    query: {
      show_nested: showNested,
      ignore_errors: errorCodes("No effect: Heat's codes are for absent services, and validation asks none."),
    },
    body: TEMPLATE_FIELDS,
    largestBody: LIMITS.bundleSize,
    errorTypes: { invalid: 'HTTPBadRequest' },
    async handle({ engine, project, query, body }) {
      const request = templateRequest(body);
      const report = new ValidationReport();
      const { spec, diagnostics } = await project.examine(request, (path, child) =>
        report.addChild(path, child),
      );
      const errors = diagnostics.filter(({ severity }) => severity === 'error');
      if (!spec || !report.tolerates(errors, query.show_nested ?? false)) throw new TemplateError(errors);
      // Validation does not reach a template that a condition has turned off, but its defaults are still secret.
      const texts = [spec.source ?? '', ...(request.files?.values() ?? [])];
      if (spec.environment.parameterDefaults.size > 0)
        report.noteHidden(hiddenWithin(engine.setup.plugins, texts).map(({ name }) => name));
      return { body: report.body(spec, query.show_nested ?? false) };
    },
  }),
];
