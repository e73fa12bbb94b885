import type {
  ActionContext,
  Finished,
  Outcome,
  PropertySchema,
  ResourcePlugin,
  Value,
} from '../../../plugin.ts';
import { physicalName, stored, waitUntil } from '../../common/types/actions.ts';

const ENDLESS_POLL_SECONDS = 60;

/** `undefined` when the action has waited long enough. */
function waiting(context: ActionContext, action: string): Outcome | undefined {
  const { properties, startedAt, now } = context;
  const seconds =
    properties.section('action_wait_secs').number(action) ?? properties.number('wait_secs') ?? 0;
  if (seconds < 0) return { done: false, progress: null, seconds: ENDLESS_POLL_SECONDS };
  const deadline = startedAt + seconds * 1000;
  return now < deadline ? waitUntil(deadline, now) : undefined;
}

function store({ properties, name }: ActionContext): Finished {
  if (properties.boolean('fail')) throw new Error(`Test Resource failed ${name}`);
  const value = properties.string('value') ?? '';
  return { done: true, state: { value }, attributes: { output: value } };
}

function knob(type: PropertySchema['type'], description: string, fallback?: Value): PropertySchema {
  return { type, description, default: fallback, update: 'in-place' };
}

const IGNORED = 'Accepted and ignored.';

export const testResource: ResourcePlugin = {
  type: 'OS::Heat::TestResource',
  description: 'Stores a string. For trying out slow, failing and replacing actions.',
  properties: {
    value: knob('string', 'The string to store.', 'test_string'),
    update_replace_value: { type: 'string', description: 'Changing it replaces the resource.' },
    fail: knob('boolean', 'Makes a create or an update fail once it has waited.', false),
    update_replace: knob('boolean', 'Makes a change of value replace the resource.', false),
    wait_secs: knob('number', 'Seconds that each action takes; -1 never ends.', 0n),
    action_wait_secs: {
      ...knob('map', 'Seconds that one action takes, in place of wait_secs.'),
      schema: {
        create: knob('number', 'Seconds that a create takes.'),
        update: knob('number', 'Seconds that an update takes.'),
        delete: knob('number', 'Seconds that a delete takes.'),
      },
    },
    constraint_prop_secs: knob('number', IGNORED, 0n),
    attr_wait_secs: knob('number', IGNORED, 0n),
    client_name: knob('string', IGNORED, ''),
    entity_name: knob('string', IGNORED, ''),
  },
  attributes: { output: { description: 'The stored string.' } },
  replaces: ({ properties, previous }) =>
    properties.boolean('update_replace') === true && properties.get('value') !== previous.get('value'),
  foresee: ({ properties }) => ({ attributes: { output: properties.string('value') ?? '' } }),
  create: (context) => ({
    ...(waiting(context, 'create') ?? store(context)),
    // As in Heat, one that fails never had an ID.
    physicalId: context.properties.boolean('fail') ? undefined : physicalName(context),
  }),
  update: (context) => waiting(context, 'update') ?? store(context),
  delete: (context) => waiting(context, 'delete') ?? { done: true },
  attribute: ({ state }) => stored<{ value: string }>(state).value ?? null,
};
