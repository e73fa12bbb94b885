// An Aodh alarm on CPU use, in CloudWatch's terms.
import { isList, isMap, parseJson, type Properties, type Value } from '../../../plugin.ts';
import { IN_PLACE } from '../../openstack/rest/schema.ts';
import { computed } from './computed.ts';
import { attributes } from './schema.ts';

export const STATISTICS: Readonly<Record<string, string>> = {
  mean: 'AVG',
  avg: 'AVG',
  'rate:mean': 'AVG',
  max: 'MAX',
  min: 'MIN',
  sum: 'SUM',
};

export const OPERATORS: Readonly<Record<string, string>> = {
  gt: 'GreaterThanThreshold',
  ge: 'GreaterThanOrEqualToThreshold',
  lt: 'LessThanThreshold',
  le: 'LessThanOrEqualToThreshold',
};

/** Each list of actions, with CloudWatch's name for its state and Aodh's. */
export const ACTION_LISTS = [
  ['alarm_actions', 'ALARM', 'alarm'],
  ['ok_actions', 'OK', 'ok'],
  ['insufficient_data_actions', 'INSUFFICIENT_DATA', 'insufficient data'],
] as const;

/** Without detailed monitoring, EC2 reports no more often. */
const SHORTEST_PERIOD = 300;
const NANOSECONDS_IN_A_PERCENT = 1e7;

function conditionsIn(query: Value): string[] {
  const [operator, operand] = (isMap(query) && query.size === 1 ? [...query][0] : undefined) ?? [];
  if (operator === 'and' && isList(operand)) return operand.flatMap(conditionsIn);
  if ((operator !== '=' && operator !== 'eq') || !isMap(operand) || operand.size === 0)
    throw new Error('it can only join "=" terms with "and"');
  return [...operand].map(([field, value]) => {
    const key = field.replace(/^metadata\.(?:user_metadata|metering)\./, '');
    if (typeof value !== 'string' || !/^[\w.:@+=, /-]+$/.test(key + value))
      throw new Error('its terms must be plain text');
    return key === 'id' ? `InstanceId = '${value}'` : `tag."metering.${key}" = '${value}'`;
  });
}

/** Throws a phrase for a query that CloudWatch cannot ask. */
export function whereClause(query: string): string {
  return conditionsIn(parseJson(query)).join(' AND ');
}

export function periodOf(properties: Properties): number {
  return Math.max(SHORTEST_PERIOD, Math.ceil((properties.number('granularity') ?? 0) / 60) * 60);
}

/** Trusts are Keystone's: Calor's URLs need no credentials. */
export function urlOf(action: Value): string | undefined {
  return typeof action === 'string' ? /^(?:trust\+)?(https?:\/\/.+)$/s.exec(action)?.[1] : undefined;
}

const given = (type: 'string' | 'number' | 'list') => ({ type, description: "As the alarm's.", ...IN_PLACE });

export const alarmSettings = computed(
  {
    type: 'Calor::Aodh::AlarmSettings',
    description: "An alarm's properties as CloudWatch takes them.",
    properties: {
      metric: given('string'),
      query: given('string'),
      aggregation_method: given('string'),
      comparison_operator: given('string'),
      threshold: given('number'),
      granularity: given('number'),
      cpus: { ...given('number'), description: 'How many each server has.' },
      ...Object.fromEntries(ACTION_LISTS.map(([name]) => [name, given('list')])),
    },
    attributes: attributes({
      string: { expression: 'A Metrics Insights query.', operator: 'The comparison.' },
      number: { threshold: 'In percent.', period: 'In seconds.', count: 'How many actions there are.' },
      list: { actions: "Each action's url, the state that calls it and the body to send." },
    }),
  },
  ({ properties }) => {
    const statistic = STATISTICS[properties.string('aggregation_method') || 'mean'];
    const threshold = properties.number('threshold') ?? 0;
    const nanoseconds = (properties.number('granularity') || SHORTEST_PERIOD) * NANOSECONDS_IN_A_PERCENT;
    const actions = ACTION_LISTS.flatMap(([list, state, current]) =>
      (properties.list(list) ?? []).map((action) => ({
        url: urlOf(action),
        state,
        body: JSON.stringify({ current }),
      })),
    );
    return {
      expression: `SELECT ${statistic}(CPUUtilization) FROM SCHEMA("AWS/EC2", InstanceId) WHERE ${whereClause(properties.string('query') ?? '')}`,
      operator: OPERATORS[properties.string('comparison_operator') ?? ''],
      threshold:
        properties.string('metric') === 'cpu'
          ? threshold / nanoseconds / (properties.number('cpus') || 1)
          : threshold,
      period: periodOf(properties),
      count: actions.length,
      actions,
    };
  },
);
