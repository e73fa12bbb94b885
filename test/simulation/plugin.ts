// The resource types of the fake cloud, written as docs/plugins.md asks.
import type { Plugin } from '../../shared/definition/plugins.ts';
import type { ActionContext, Outcome, ResourcePlugin } from '../../shared/definition/resource-plugin.ts';
import { toJs } from '../../shared/values/values.ts';
import { INJECTED_FAILURE, KINDS, type Behaviour, type Cloud, type Kind, type Request } from './cloud.ts';

type Client = Pick<Cloud, 'submit' | 'describe' | 'cancel'>;

function requestFor(verb: Request['verb'], kind: Kind, context: ActionContext): Request {
  const { properties, token, physicalId, name, stack, snapshot, startedAt } = context;
  const text = (property: string): string => properties.string(property) ?? '';
  const settings = {
    zone: text('zone'),
    base: text('base'),
    name: text('name'),
    size: text('size'),
    link: text('link'),
    note: toJs(properties.get('note') ?? null),
  };
  const id = verb === 'create' ? undefined : physicalId;
  const data = typeof snapshot === 'string' ? snapshot : undefined;
  return {
    verb,
    token,
    kind,
    id,
    settings,
    data,
    startedAt,
    stackId: String(stack.identifier.id),
    resource: name,
  };
}

function resourceType(cloud: Client, kind: Kind): ResourcePlugin {
  const { hidesId, cancels, hasFixedName, restores }: Behaviour = KINDS[kind];
  const action =
    (verb: Request['verb']) =>
    async (context: ActionContext): Promise<Outcome> => {
      const { progress, physicalId, now, startedAt, properties } = context;
      const token = typeof progress === 'string' ? progress : context.token;
      const { id, state, error, data } = await Promise.resolve(
        progress === undefined ? cloud.submit(requestFor(verb, kind, context)) : cloud.describe(token),
      );
      if (state === 'done' && verb === 'snapshot') return { done: true, state: data };
      if (state === 'done')
        return { done: true, physicalId: id, attributes: { state: `${id} ${properties.string('size')}` } };
      // Whatever became of it, there is something to delete, so its ID is reported before its failure.
      if (state === 'running' || (!hidesId && physicalId === undefined)) {
        const seconds = now - startedAt < 2000 ? 2 : 15;
        return { done: false, physicalId: hidesId ? undefined : id, progress: token, seconds };
      }
      throw Object.assign(new Error(error), { recreate: error === INJECTED_FAILURE && kind === 'Slow' });
    };
  return {
    type: `Fake::${kind}`,
    properties: {
      zone: { type: 'string' },
      base: { type: 'string' },
      name: { type: 'string' },
      size: { type: 'string', update: 'in-place' },
      link: { type: 'string', update: 'in-place' },
      note: { type: 'any', update: 'in-place' },
    },
    attributes: { state: { type: 'string' } },
    create: action('create'),
    update: action('update'),
    delete: action('delete'),
    suspend: action('suspend'),
    resume: action('resume'),
    adopt: action('adopt'),
    ...(restores && { snapshot: action('snapshot') }),
    ...(restores === 'in place' && { restore: action('restore') }),
    createsFromSnapshot: restores === 'anew',
    ...(cancels && { cancel: ({ token }) => cloud.cancel(token) }),
    ...(hasFixedName && { fixedName: (properties) => properties.string('name') }),
  };
}

export function cloudPlugin(cloud: Client): Plugin {
  return {
    name: 'fake cloud',
    resources: (Object.keys(KINDS) as Kind[]).map((kind) => resourceType(cloud, kind)),
  };
}
