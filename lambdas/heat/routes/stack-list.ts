import type { StackView } from '../../../shared/protocol/views.ts';
import { ApiError, ifFound } from '../../http/errors.ts';
import { commaList, flag, texts, type Read } from '../../http/fields.ts';
import {
  admits,
  admitsStatus,
  PAGE_FIELDS,
  requestedOrder,
  sortedAfter,
  type SortKey,
} from '../common/listing.ts';
import { projectRoute, type ProjectCall, type Reply, type Route } from '../common/route.ts';
import { stackSummary } from '../views/stacks.ts';

const QUERY = {
  ...PAGE_FIELDS,
  id: texts('Only stacks with one of these IDs.'),
  name: texts('Only stacks with one of these names.'),
  stack_name: texts('The same as name.'),
  status: texts('Such as FAILED or CREATE_FAILED.'),
  stack_status: texts('The same as status.'),
  action: texts('Such as CREATE.'),
  stack_action: texts('The same as action.'),
  owner_id: texts('With show_nested, only the children of these stacks.'),
  parent: texts('The same as owner_id.'),
  tenant: texts('Nothing is listed unless it names this project.'),
  username: texts('Matches nothing: stacks have no owning user.'),
  tags: commaList('Only stacks with all of these tags.'),
  tags_any: commaList('Only stacks with any of these tags.'),
  not_tags: commaList('Leaves out stacks with all of these tags.'),
  not_tags_any: commaList('Leaves out stacks with any of these tags.'),
  show_deleted: flag('Includes deleted stacks.'),
  show_nested: flag('Includes nested stacks.'),
  show_hidden: flag('No effect: no stack is hidden.'),
  global_tenant: flag('Refused if true: projects are separate.'),
  with_count: flag('Adds the number of stacks that match, on all pages.'),
};

type Query = Read<typeof QUERY>;

const byCreation: SortKey<StackView> = (view) => view.createdAt;

const SORT_KEYS = new Map<string, SortKey<StackView>>([
  ['stack_name', (view) => view.name],
  ['stack_status', (view) => view.status],
  ['creation_time', byCreation],
  ['updated_time', (view) => view.updatedAt ?? 0],
]);

function matchesTags(view: StackView, query: Query): boolean {
  const has = (tag: string): boolean => view.tags.includes(tag);
  const { tags = [], tags_any: any = [], not_tags: notAll = [], not_tags_any: notAny = [] } = query;
  return (
    tags.every(has) &&
    (any.length === 0 || any.some(has)) &&
    (notAll.length === 0 || !notAll.every(has)) &&
    !notAny.some(has)
  );
}

function matches(view: StackView, query: Query): boolean {
  return (
    admits(query.id, view.id) &&
    admits(query.name ?? query.stack_name, view.name) &&
    admitsStatus(query.status ?? query.stack_status, view) &&
    admits(query.action ?? query.stack_action, view.action) &&
    admits(query.owner_id ?? query.parent, view.parent?.stackId) &&
    admits(query.tenant, view.project) &&
    admits(query.username) &&
    matchesTags(view, query)
  );
}

async function list({ project, links, url, query }: ProjectCall & { readonly query: Query }): Promise<Reply> {
  if (query.global_tenant)
    throw new ApiError(403, 'Forbidden', "No request may list other projects' stacks.");
  const all = await project.stacks({ deleted: query.show_deleted, nested: query.show_nested });
  const matching = all.filter((view) => matches(view, query));
  // Looked up anew, since it may have been deleted after the page before.
  const marker = query.marker ? await ifFound(project.stack(query.marker)) : undefined;
  const { keys, descending } = requestedOrder(query, SORT_KEYS);
  const order = { keys: [...keys, byCreation, (view: StackView) => view.id], descending };
  const page = sortedAfter(matching, order, marker?.view).slice(0, query.limit);
  const last = page.length === query.limit ? page.at(-1) : undefined;
  const next = new URLSearchParams(url.search);
  if (last) next.set('marker', last.id);
  return {
    body: {
      stacks: page.map((view) => stackSummary(view, links)),
      links: last && [{ rel: 'next', href: `${links.stacks}?${next.toString()}` }],
      count: query.with_count ? matching.length : undefined,
    },
  };
}

export const stackListRoutes: readonly Route[] = [
  { id: 'listStacks', path: '/stacks', summary: 'Lists stacks.' },
  { id: 'listStackDetails', path: '/stacks/detail', summary: 'The same as listStacks.' },
].map((route) => projectRoute({ ...route, method: 'GET', failureIn: 'stacks', query: QUERY, handle: list }));
