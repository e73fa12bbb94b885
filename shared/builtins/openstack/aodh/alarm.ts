// What all of Aodh's alarms share. They differ only in their rule.
import type { Json } from '../../../plugin.ts';
import { attribute, LIVE } from '../rest/attributes.ts';
import type { OpenStackType } from '../rest/base-type.ts';
import { encode, isArray, isObject } from '../rest/fields.ts';
import { itemType } from '../rest/item-type.ts';
import { put, type Data } from '../rest/items.ts';
import type { Job } from '../rest/job.ts';
import { kind } from '../rest/kinds.ts';
import { generatedName } from '../rest/marks.ts';
import {
  among,
  DESCRIPTION,
  ENABLED,
  flag,
  HIDDEN,
  IN_PLACE,
  integer,
  listOf,
  REQUIRED,
  text,
  within,
  type Fields,
} from '../rest/schema.ts';

const ALARM = kind('alarming', 'alarm', '/alarms', {
  one: undefined,
  idField: 'alarm_id',
  byName: (name) => ({ 'q.field': 'name', 'q.op': 'eq', 'q.value': name }),
});

/** How the names of the properties for each state begin, and the words for it. */
const STATES = { alarm: 'goes off', ok: 'clears', insufficient_data: 'lacks data' };

const COMMON: Fields = {
  description: DESCRIPTION,
  enabled: ENABLED,
  severity: text('How grave it is.', IN_PLACE, among('low', 'moderate', 'critical'), { default: 'low' }),
  repeat_actions: flag('Whether its actions are repeated for as long as the state lasts.', IN_PLACE, {
    default: true,
  }),
  ...Object.fromEntries(
    Object.entries(STATES).flatMap(([state, words]) => [
      [`${state}_actions`, listOf(`The URLs to call when it ${words}.`, text('A URL.'), IN_PLACE, HIDDEN)],
      [
        `${state}_queues`,
        listOf(`The Zaqar queues to post to when it ${words}.`, text("A queue's name."), IN_PLACE, {
          field: false,
        }),
      ],
    ]),
  ),
  time_constraints: listOf(
    'The times at which it is evaluated. By default always.',
    {
      name: text('A name for the time.', REQUIRED),
      description: text('What it is for.'),
      start: text('When it starts, as for cron.', REQUIRED),
      duration: integer('How long it lasts, in seconds.', REQUIRED, within(0)),
      timezone: text('The time zone of its start.'),
    },
    IN_PLACE,
  ),
};

/** Whoever has an action's URL can call it. */
const SHOW = attribute('map', 'All that the cloud says of it.', LIVE, HIDDEN, { of: (alarm) => alarm });

export interface AlarmFacts {
  /** After `OS::`. */
  readonly types: readonly string[];
  readonly description: string;
  /** Aodh's word for it. */
  readonly rule: string;
  /** Those of its rule. */
  readonly properties: Fields;
  /** The rule as Aodh takes it, if that is not just those properties. */
  shape?(members: Data): Json;
}

const itemsOf = (data: Json | undefined): readonly Json[] => (isArray(data) ? data : []);

function actionsOf(wanted: Data): Data {
  const lists = Object.keys(STATES).map((state) => {
    const queues = itemsOf(wanted[`${state}_queues`]).map(
      (name) => `trust+zaqar://?queue_name=${encodeURIComponent(name as string)}`,
    );
    return [`${state}_actions`, [...itemsOf(wanted[`${state}_actions`]), ...queues]] as const;
  });
  return Object.fromEntries(lists);
}

export function alarmTypes(facts: AlarmFacts): OpenStackType[] {
  const ruleKey = `${facts.rule}_rule`;

  /** An update too must give all of it. */
  async function whole({ cloud, wanted }: Job): Promise<Data> {
    const members = await encode(cloud, facts.properties, wanted);
    return {
      description: undefined,
      time_constraints: [],
      ...(await encode(cloud, COMMON, wanted)),
      ...actionsOf(wanted),
      type: facts.rule,
      [ruleKey]: facts.shape?.(members) ?? (members as Json),
    };
  }

  return facts.types.map((type) =>
    itemType({
      type: `OS::${type}`,
      description: facts.description,
      kind: ALARM,
      mark: 'name',
      properties: { ...facts.properties, ...COMMON },
      attributes: { show: SHOW },
      body: async (_members, job) => ({
        ...(await whole(job)),
        ...(!job.previous && { name: generatedName(job) }),
      }),
      async put(members, { cloud, id }, { id: _id, ...alarm }) {
        await put(cloud, ALARM, id, { ...alarm, ...members });
      },
      // Aodh adds the project to a query, so neither that nor a rule that may hold one can be compared.
      compared: ({ [ruleKey]: rule, ...alarm }) => ({
        ...alarm,
        ...(isObject(rule) && rule),
        id: alarm['id'] as string,
        query: undefined,
      }),
    }),
  );
}
