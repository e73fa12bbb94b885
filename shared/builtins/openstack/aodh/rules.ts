// The kinds of alarm.
import type { Json } from '../../../plugin.ts';
import type { OpenStackType } from '../rest/base-type.ts';
import { asTexts, isArray, isObject } from '../rest/fields.ts';
import type { Data } from '../rest/items.ts';
import { POOL } from '../rest/kinds.ts';
import {
  among,
  IN_PLACE,
  integer,
  listOf,
  mapOf,
  number,
  reference,
  REQUIRED,
  text,
} from '../rest/schema.ts';
import { alarmTypes, type AlarmFacts } from './alarm.ts';

const OPERATOR = among('le', 'ge', 'eq', 'lt', 'gt', 'ne');
const needed = (description: string) => text(description, REQUIRED, IN_PLACE);

/** Alarms were once part of Ceilometer. */
const bothNames = (name: string): string[] => [`Aodh::${name}`, `Ceilometer::${name}`];

const THRESHOLD = {
  threshold: number('What the figure is compared with.', REQUIRED, IN_PLACE),
  comparison_operator: text('How it is compared.', IN_PLACE, OPERATOR),
  evaluation_periods: integer('For how many periods the comparison must hold.', IN_PLACE),
};

const GNOCCHI = {
  ...THRESHOLD,
  aggregation_method: text('How measures become one figure, as in mean or rate:mean.', IN_PLACE),
  granularity: integer('The length of a period, in seconds.', IN_PLACE),
};

const METRIC = needed("The metric's name.");
const RESOURCE_TYPE = needed("The resources' type in Gnocchi.");

const QUERY = listOf(
  'Conditions that must all hold.',
  {
    field: text('What is compared.'),
    type: text('Its type.', among('integer', 'float', 'string', 'boolean', 'datetime')),
    op: text('How it is compared.', OPERATOR),
    value: text('What it is compared with.'),
  },
  IN_PLACE,
);

/** A server's `metering.KEY` is `metadata.user_metadata.KEY` in its samples. */
function withMetadata({ matching_metadata: metadata, query, ...rule }: Data): Json {
  const conditions = Object.entries(asTexts(isObject(metadata) ? metadata : {})).map(([key, value]) => ({
    field: key.startsWith('metadata.')
      ? key
      : `metadata.user_metadata.${key.replace(/^(?:metering|user_metadata)\./, '')}`,
    op: 'eq',
    value,
  }));
  return { ...rule, query: [...(isArray(query) ? query : []), ...conditions] };
}

const FACTS: readonly AlarmFacts[] = [
  {
    types: bothNames('GnocchiResourcesAlarm'),
    description: 'An alarm on a metric of one resource.',
    rule: 'gnocchi_resources_threshold',
    properties: {
      metric: METRIC,
      resource_id: needed("The resource's ID."),
      resource_type: RESOURCE_TYPE,
      ...GNOCCHI,
    },
  },
  {
    types: bothNames('GnocchiAggregationByMetricsAlarm'),
    description: 'An alarm on several metrics together.',
    rule: 'gnocchi_aggregation_by_metrics_threshold',
    properties: { metrics: listOf('The metrics.', text("A metric's ID."), REQUIRED, IN_PLACE), ...GNOCCHI },
  },
  {
    types: bothNames('GnocchiAggregationByResourcesAlarm'),
    description: 'An alarm on a metric of all the resources that a query finds.',
    rule: 'gnocchi_aggregation_by_resources_threshold',
    properties: {
      metric: METRIC,
      query: needed("Gnocchi's query, as JSON."),
      resource_type: RESOURCE_TYPE,
      ...GNOCCHI,
    },
  },
  {
    types: bothNames('Alarm'),
    description: "An alarm on one of Ceilometer's meters. Only an older cloud has those.",
    rule: 'threshold',
    properties: {
      meter_name: text("The meter's name.", REQUIRED),
      statistic: text('How samples become one figure.', IN_PLACE, among('count', 'avg', 'sum', 'min', 'max')),
      period: integer('The length of a period, in seconds.', IN_PLACE),
      matching_metadata: mapOf('The metadata that a sample must have.', undefined, IN_PLACE),
      query: QUERY,
      ...THRESHOLD,
    },
    shape: withMetadata,
  },
  {
    types: ['Aodh::EventAlarm'],
    description: 'An alarm on an event.',
    rule: 'event',
    properties: {
      event_type: text("The event's type, or a pattern.", IN_PLACE, { default: '*' }),
      query: QUERY,
    },
    shape: (rule) => ({ query: [], ...rule }),
  },
  {
    types: ['Aodh::CompositeAlarm'],
    description: 'An alarm on several rules together.',
    rule: 'composite',
    properties: {
      composite_rule: mapOf(
        'Its rules.',
        {
          operator: text('How they are joined.', REQUIRED, among('or', 'and')),
          rules: listOf(
            'Each is a rule with its type, or {and: [...]} or {or: [...]}.',
            mapOf('A rule.', undefined),
            REQUIRED,
            { constraints: [{ kind: 'length', min: 2n }] },
          ),
        },
        REQUIRED,
        IN_PLACE,
      ),
    },
    shape({ composite_rule: rule }) {
      const { operator, rules } = rule as { operator: string; rules: Json };
      return { [operator]: rules };
    },
  },
  {
    types: ['Aodh::LBMemberHealthAlarm'],
    description: "An alarm on the health of a pool's members.",
    rule: 'loadbalancer_member_health',
    properties: {
      pool: reference(POOL, 'The pool.', REQUIRED, IN_PLACE, { field: 'pool_id' }),
      stack: text('The ID of the top stack.', REQUIRED, { field: 'stack_id' }),
      autoscaling_group_id: needed('The ID of the group that has the members.'),
    },
  },
];

export const alarms: readonly OpenStackType[] = FACTS.flatMap(alarmTypes);
