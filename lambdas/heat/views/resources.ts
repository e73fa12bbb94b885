import type { EventView, ResourceView, StackName } from '../../../shared/protocol/views.ts';
import type { ValueMap } from '../../../shared/values/values.ts';
import type { Links } from '../common/links.ts';
import { stateText } from '../common/listing.ts';
import { timeText } from './time.ts';

export function resourceSummary(view: ResourceView, links: Links): object {
  return {
    resource_name: view.name,
    logical_resource_id: view.name,
    physical_resource_id: view.physicalId ?? '',
    resource_type: view.type,
    resource_status: stateText(view),
    resource_status_reason: view.reason,
    failure: view.failure,
    creation_time: timeText(view.createdAt),
    updated_time: timeText(view.updatedAt),
    required_by: view.requiredBy,
    parent_resource: view.parentResource,
    links: [
      links.to('self', view.stack, 'resources', view.name),
      links.to('stack', view.stack),
      ...(view.nested ? [links.to('nested', view.nested)] : []),
    ],
    resource_path: [...view.parents, view.name],
    source: view.at,
    hook: view.hook,
    hook_operation: view.hookOperation,
    deadline: timeText(view.deadline) ?? undefined,
  };
}

export function resourceDetail(view: ResourceView, attributes: ValueMap, links: Links): object {
  return { ...resourceSummary(view, links), description: view.description ?? '', attributes };
}

/** A stack's own events go by the stack's name. */
export function eventSubject(event: EventView): string {
  return event.resource ?? event.stack.name;
}

/** Clients take a `root_stack` link to mean that nested stacks' events are included. */
export function eventSummary(
  event: EventView,
  links: Links,
  { root, brief }: { root?: StackName; brief?: boolean } = {},
): object {
  const name = eventSubject(event);
  return {
    id: event.id,
    event_time: timeText(event.at),
    resource_name: name,
    logical_resource_id: name,
    physical_resource_id: event.physicalId ?? '',
    resource_type: event.type,
    resource_status: stateText(event),
    resource_status_reason: event.reason,
    failure: event.failure,
    hook: event.hook,
    operation: event.resource === undefined ? event.epoch : undefined,
    links: brief
      ? [links.to('stack', event.stack)]
      : [
          links.to('self', event.stack, 'resources', name, 'events', event.id),
          links.to('resource', event.stack, 'resources', name),
          links.to('stack', event.stack),
          ...(root ? [links.to('root_stack', root)] : []),
        ],
    resource_path: event.resource === undefined ? event.parents : [...event.parents, event.resource],
  };
}
