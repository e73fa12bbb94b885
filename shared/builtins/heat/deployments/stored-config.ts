// Keeps a configuration resource where any stack of the project can find it by its ID.
import {
  EMPTY_MAP,
  isMap,
  isUuid,
  pythonJson,
  type ActionContext,
  type ResourceContext,
  type Value,
  type ValueMap,
} from '../../../plugin.ts';
import { physicalName } from '../../common/types/actions.ts';
import { configsOf } from './records.ts';

export const UNGROUPED = 'Heat::Ungrouped';

/** Gives its ID. */
export async function storeConfig(context: ActionContext, config: Value, group?: string): Promise<string> {
  const { properties, physicalId: id = context.token, stack, startedAt } = context;
  const maps = (name: string): ValueMap[] =>
    (properties.list(name) ?? []).filter((item): item is ValueMap => isMap(item));
  await configsOf(context).change(id, () => ({
    id,
    name: physicalName(context),
    group: group ?? properties.string('group') ?? UNGROUPED,
    config,
    inputs: maps('inputs'),
    outputs: maps('outputs'),
    options: properties.map('options') ?? EMPTY_MAP,
    createdAt: startedAt,
    stackId: String(stack.identifier.id),
  }));
  return id;
}

/** Leaves one that another stack has adopted since. */
export async function removeConfig(context: ActionContext): Promise<void> {
  await configsOf(context).change(context.physicalId ?? '', (config) =>
    config?.stackId === context.stack.identifier.id ? undefined : config,
  );
}

/** The text itself, or that of the config whose ID it is; `undefined` for an ID that no config has. */
export async function textOrConfig(context: ResourceContext, given: string): Promise<string | undefined> {
  if (!isUuid(given)) return given;
  const config = (await configsOf(context).get(given))?.config;
  if (config === undefined) return undefined;
  return config === null || typeof config === 'string' ? (config ?? '') : pythonJson(config);
}
