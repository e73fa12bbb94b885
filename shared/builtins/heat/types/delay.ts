import type { ActionContext, Outcome, PropertySchema, ResourcePlugin, Value } from '../../../plugin.ts';
import { waitUntil } from '../../common/types/actions.ts';
import { randomFraction } from '../../common/types/random.ts';
import { atLeast, oneOf } from '../../common/types/schemas.ts';

function chooseSeconds(context: ActionContext): number {
  const number = (name: string): number => context.properties.number(name) ?? 0;
  return number('min_wait') + randomFraction(context) * number('max_jitter') * number('jitter_multiplier');
}

function delayOf(action: string): (context: ActionContext) => Outcome {
  return (context) => {
    const { properties, progress, startedAt, now } = context;
    if (!properties.list('actions')?.includes(action)) return { done: true };
    const deadline = typeof progress === 'number' ? progress : startedAt + chooseSeconds(context) * 1000;
    return now < deadline ? { ...waitUntil(deadline, now), progress: deadline } : { done: true };
  };
}

function amount(description: string, fallback: Value): PropertySchema {
  return { type: 'number', description, default: fallback, constraints: atLeast(0n), update: 'in-place' };
}

export const delay: ResourcePlugin = {
  type: 'OS::Heat::Delay',
  description: 'Pauses an operation between the resources that it depends on and those that depend on it.',
  properties: {
    min_wait: amount('The least time to wait, in seconds.', 0n),
    max_jitter: amount('The most that is added at random.', 0n),
    jitter_multiplier: amount('The seconds in one unit of jitter.', 1),
    actions: {
      type: 'list',
      description: 'The actions that wait.',
      default: ['CREATE'],
      constraints: oneOf('CREATE', 'DELETE', 'SUSPEND', 'RESUME'),
      update: 'in-place',
    },
  },
  attributes: {},
  validate(context) {
    for (const name of ['min_wait', 'max_jitter', 'jitter_multiplier']) {
      if (!Number.isFinite(context.properties.number(name) ?? 0))
        context.error(`${name} must be finite`, name);
    }
  },
  create: delayOf('CREATE'),
  delete: delayOf('DELETE'),
  suspend: delayOf('SUSPEND'),
  resume: delayOf('RESUME'),
  cancel: () => {},
  referenceId: ({ name }) => name,
};
