// Keeps a configuration resource where any stack of the project can find it by its ID.
import {
  EMPTY_MAP,
  isMap,
  isUuid,
  marksAt,
  marksFrom,
  pythonJson,
  type ActionContext,
  type Marks,
  type ResourceContext,
  type Value,
  type ValueMap,
} from '../../../plugin.ts';
import { physicalName } from '../../common/types/actions.ts';
import { configMarks, configsOf } from './records.ts';

export const UNGROUPED = 'Heat::Ungrouped';

export interface Rendered {
  readonly config: Value;
  readonly marks: Marks | undefined;
}

/** Gives its ID. */
export async function storeConfig(
  context: ActionContext,
  { config, marks }: Rendered,
  group?: string,
): Promise<string> {
  const { properties, physicalId: id = context.token, stack, startedAt } = context;
  const maps = (name: string): ValueMap[] =>
    (properties.list(name) ?? []).filter((item): item is ValueMap => isMap(item));
  const others = ['group', 'inputs', 'outputs', 'options'].map(
    (name) => [name, marksAt(context.marks, name)] as const,
  );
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
    marks: marksFrom([['config', marks], ...others]) ?? null,
  }));
  return id;
}

/** Leaves one that another stack has adopted since. */
export async function removeConfig(context: ActionContext): Promise<void> {
  await configsOf(context).change(context.physicalId ?? '', (config) =>
    config?.stackId === context.stack.identifier.id ? undefined : config,
  );
}

export async function namesSecretConfig(context: ResourceContext, given: string): Promise<boolean> {
  return isUuid(given) && marksAt(configMarks(await configsOf(context).get(given)), 'config') !== undefined;
}

/** The text itself, or that of the config whose ID it is; `undefined` for an ID that no config has. */
export async function textOrConfig(context: ResourceContext, given: string): Promise<string | undefined> {
  if (!isUuid(given)) return given;
  const config = (await configsOf(context).get(given))?.config;
  if (config === undefined) return undefined;
  return config === null || typeof config === 'string' ? (config ?? '') : pythonJson(config);
}
