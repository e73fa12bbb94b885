// What a caller of 0.1.0 could see, as JSON. The same code reads it from that release and from today's.
import type { Project, Stack, StackView } from 'calor-engine';

const STACK = `id name project rootId parent action status reason description createdAt updatedAt deletedAt tags
  timeoutMinutes disableRollback simulated operation busy`;
const RESOURCE = `name stack parents parentResource type description action status reason physicalId createdAt
  updatedAt requiredBy at nested hook deadline`;
const EVENT = 'id at stack parents resource type physicalId action status reason';
const EXECUTION = 'name parent stack action resource startedAt ended operation';
const SNAPSHOT = 'id name createdAt status reason';
const EXPORT = 'region name value secret simulated stack importers';

const pick = (members: string) => (view: object) =>
  Object.fromEntries(members.split(/\s+/).map((member) => [member, view[member]]));

/** A nested stack with no timeout of its own now shows its top stack's, where 0.1.0 showed none. */
const stackView = (view: StackView) =>
  pick(STACK)(view.parent ? { ...view, timeoutMinutes: undefined } : view);

/** It keeps the order of a map's keys, and tells an integer from a float. */
export function plain(value: unknown) {
  const replacer = (_key: string, part: unknown) =>
    part instanceof Map ? [...part] : typeof part === 'bigint' ? `${part}n` : part;
  return JSON.parse(JSON.stringify(value, replacer));
}

/** The templates give such a name to whatever holds a secret that 0.1.0 may show in clear. */
const holdsSecret = (name: string) => name.startsWith('secret');

async function stackViews(project: Project, stack: Stack, isSecret = false): Promise<object> {
  const resources = [];
  for (const view of await stack.resources()) {
    const { name, nested } = view;
    const hides = isSecret || holdsSecret(name);
    resources.push({
      ...pick(RESOURCE)(view),
      properties: await stack.properties(name),
      ...(!hides && { attributes: await stack.attributes(name), metadata: await stack.metadata(name) }),
      child: nested && (await project.stack(nested.id).then((it) => stackViews(project, it, hides), kindOf)),
    });
  }
  const outputs = (await stack.outputs()).map((view) =>
    pick(`name description error secret${view.secret ? '' : ' value'}`)(view),
  );
  return {
    view: stackView(stack.view),
    resources,
    outputs,
    parameters: await stack.parameters(),
    ...(!isSecret && { template: await stack.template(), environment: await stack.environment() }),
  };
}

/** A nested stack may have been named by its parent, and not yet made. */
function kindOf(error: { kind?: string }): string {
  if (error.kind !== 'not-found') throw error;
  return error.kind;
}

export async function treeViews(project: Project, id: string) {
  const stack = await project.stack(id);
  const traces = [];
  for (let operation = 1; operation <= stack.view.operation; operation++)
    traces.push((await stack.trace(operation)).map(pick(EXECUTION)));
  return plain({
    ...(await stackViews(project, stack)),
    files: await stack.files(),
    events: (await stack.events({ depth: 5 })).map(pick(EVENT)),
    snapshots: (await stack.snapshots()).map(pick(SNAPSHOT)),
    traces,
  });
}

export async function projectViews(project: Project, get: (path: string) => Promise<unknown>) {
  return plain({
    stacks: (await project.stacks({ deleted: true, nested: true })).map(stackView),
    exports: (await project.exports()).map(pick(EXPORT)),
    configs: await get('/v1/default/software_configs'),
    deployments: await get('/v1/default/software_deployments?reveal=true'),
  });
}
