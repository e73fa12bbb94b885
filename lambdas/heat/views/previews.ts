// What a create or an update would do, in the shapes of Heat's two previews.
import type { Plugins } from '../../../shared/definition/plugins.ts';
import type { ChangeView, StackName } from '../../../shared/protocol/views.ts';
import { groupBy } from '../../../shared/values/groups.ts';
import { timeText } from './time.ts';

/** Heat's ID for a stack that does not exist yet. */
export const NO_ID = 'None';

interface Preview {
  readonly plugins: Plugins;
  readonly project: string;
  readonly top: StackName;
  /** The nested stacks that exist, by `pathKey`. */
  readonly nested?: ReadonlyMap<string, StackName>;
}

/** A resource's name holds no slash. */
export function pathKey(path: readonly string[]): string {
  return path.join('/');
}

function stackOf({ top, nested }: Preview, parents: readonly string[]): StackName {
  if (parents.length === 0) return top;
  return nested?.get(pathKey(parents)) ?? { name: [top.name, ...parents].join('-'), id: NO_ID };
}

function changeDetail(change: ChangeView, preview: Preview): object {
  const { name, parents, current } = change;
  const stack = stackOf(preview, parents);
  const identity = { tenant: preview.project, stack_name: stack.name, stack_id: stack.id };
  const attributes = Object.keys(preview.plugins.resources.get(change.type)?.attributes ?? {});
  return {
    resource_name: name,
    resource_type: change.type,
    physical_resource_id: current?.physicalId ?? '',
    resource_action: current?.action ?? 'INIT',
    resource_status: current?.status ?? 'COMPLETE',
    resource_status_reason: current?.reason ?? '',
    creation_time: timeText(current?.createdAt),
    updated_time: timeText(current?.updatedAt),
    stack_name: stack.name,
    stack_identity: { ...identity, path: '' },
    resource_identity: { ...identity, path: `/resources/${name}` },
    parent_resource: parents.at(-1),
    required_by: change.requiredBy,
    description: '',
    properties: change.properties,
    metadata: change.metadata,
    attributes: new Map(attributes.map((attribute) => [attribute, null])),
    resource_path: [...parents, name],
    change: change.change,
    cause: change.cause,
    certain: change.certain,
    at: change.at,
  };
}

/** A list in which each nested stack is a list, in place of its resource. */
export function resourceTree(changes: readonly ChangeView[], preview: Preview): unknown[] {
  const byStack = groupBy(changes, ({ parents }) => pathKey(parents));
  const listAt = (path: readonly string[]): unknown[] | undefined =>
    byStack
      .get(pathKey(path))
      ?.map((change) => listAt([...path, change.name]) ?? changeDetail(change, preview));
  return listAt([]) ?? [];
}

export function resourceChanges(changes: readonly ChangeView[], preview: Preview): object {
  const those = (...kinds: ChangeView['change'][]): object[] =>
    changes.filter(({ change }) => kinds.includes(change)).map((change) => changeDetail(change, preview));
  return {
    unchanged: those('none'),
    updated: those('update'),
    replaced: those('replace', 'refuse'),
    added: those('create'),
    deleted: those('delete'),
  };
}
