import type { Stack } from '../../../shared/engine/api/stack.ts';
import type { EventView } from '../../../shared/protocol/views.ts';
import { ApiError } from '../../http/errors.ts';
import { count, flag, texts, type Read } from '../../http/fields.ts';
import {
  admits,
  admitsStatus,
  PAGE_FIELDS,
  requestedOrder,
  sortedAfter,
  type SortKey,
} from '../common/listing.ts';
import { stackRoute, type Route, type StackCall } from '../common/route.ts';
import { eventSubject, eventSummary } from '../views/resources.ts';

const QUERY = {
  ...PAGE_FIELDS,
  nested_depth: count('Levels of nested stacks to include.'),
  entered_since: count(
    "An operation's number. Of nested stacks, only those that it or a later one has entered.",
  ),
  brief: flag("Of an event's links, only the one to its stack."),
  resource_name: texts("Only events of these resources. A stack's own go by its name."),
  resource_type: texts('Only events of resources of these types.'),
  resource_action: texts('Such as CREATE.'),
  resource_status: texts('Such as FAILED or CREATE_FAILED.'),
};

type Query = Partial<Read<typeof QUERY>>;

const EVENT_ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** Events read at once when a filter has left a page short. */
const BATCH = 500;

const byTime: SortKey<EventView> = (event) => event.id;

const SORT_KEYS = new Map<string, SortKey<EventView>>([
  ['event_time', byTime],
  ['resource_type', (event) => event.type],
]);

function matches(event: EventView, query: Query): boolean {
  return (
    admits(query.resource_name, eventSubject(event)) &&
    admits(query.resource_type, event.type) &&
    admits(query.resource_action, event.action) &&
    admitsStatus(query.resource_status, event)
  );
}

/** In the store's own order, so that a poll reads only what is new. */
async function pageByTime(stack: Stack, query: Query, descending: boolean): Promise<EventView[]> {
  const { limit, marker = '', nested_depth: depth, entered_since: enteredSince } = query;
  const [name, other] = query.resource_name ?? [];
  // The store narrows to one resource cheaply, but leaves out the events of stacks, which share the filter.
  const resource = other === undefined && !depth && name !== stack.view.name ? name : undefined;
  let after = EVENT_ID.test(marker) ? marker : undefined;
  const found: EventView[] = [];
  for (let wanted = limit; found.length < (limit ?? Infinity); wanted = BATCH) {
    const batch = await stack.events({ depth, enteredSince, resource, after, descending, limit: wanted });
    for (const event of batch) if (matches(event, query)) found.push(event);
    if (wanted === undefined || batch.length < wanted) break;
    after = batch.at(-1)?.id;
  }
  return found.slice(0, limit);
}

async function findEvents(stack: Stack, query: Query): Promise<EventView[]> {
  const { keys, descending } = requestedOrder(query, SORT_KEYS);
  if ((keys[0] ?? byTime) === byTime) return pageByTime(stack, query, descending);
  const all = await stack.events({ depth: query.nested_depth, enteredSince: query.entered_since });
  const marker = all.find(({ id }) => id === query.marker);
  const matching = all.filter((event) => matches(event, query));
  return sortedAfter(matching, { keys: [...keys, byTime], descending }, marker).slice(0, query.limit);
}

async function listEvents({ stack, links }: StackCall, query: Query): Promise<object[]> {
  const root = query.nested_depth ? stack.view : undefined;
  return (await findEvents(stack, query)).map((event) =>
    eventSummary(event, links, { root, brief: query.brief }),
  );
}

export const eventRoutes: readonly Route[] = [
  stackRoute({
    id: 'listEvents',
    method: 'GET',
    path: '/events',
    summary: "Lists a stack's events.",
    failureIn: 'events',
    query: QUERY,
    findable: true,
    handle: async (call) => ({ body: { events: await listEvents(call, call.query) } }),
  }),
  stackRoute({
    id: 'listResourceEvents',
    method: 'GET',
    path: '/resources/{resource_name}/events',
    summary: "Lists a resource's events.",
    failureIn: 'events',
    query: QUERY,
    async handle(call) {
      const name = call.segment('resource_name');
      const events = await listEvents(call, { ...call.query, resource_name: [name] });
      // Past a marker, an empty page is only the end of the list.
      if (events.length === 0 && !call.query.marker)
        throw new ApiError(404, 'HTTPNotFound', `No events found for resource ${name}`);
      return { body: { events } };
    },
  }),
  stackRoute({
    id: 'showEvent',
    method: 'GET',
    path: '/resources/{resource_name}/events/{event_id}',
    summary: 'Shows an event.',
    failureIn: 'event',
    async handle(call) {
      const id = call.segment('event_id');
      const events = await findEvents(call.stack, { resource_name: [call.segment('resource_name')] });
      const event = events.find((candidate) => candidate.id === id);
      if (!event) throw new ApiError(404, 'HTTPNotFound', `No event ${id} found`);
      return { body: { event: { ...eventSummary(event, call.links), resource_properties: {} } } };
    },
  }),
];
