// A stack as data, in the shape of Heat's abandon and export.
import { environmentValue } from '../../environment/write.ts';
import { deletionPolicyOf } from '../../plan/destruction.ts';
import type { JsonText } from '../../state/common.ts';
import type { Instance, ResourceRecord } from '../../state/resource.ts';
import { parseEnvelope } from '../../syntax/json.ts';
import { Diagnostics } from '../../values/diagnostics.ts';
import { jsonText } from '../../values/text.ts';
import { EMPTY_MAP, Exact, fromJs, isKnown, isMap, type Value, type ValueMap } from '../../values/values.ts';
import { isUnfinished } from '../lifecycle/states.ts';
import { templateData } from '../live/documents.ts';
import type { StoredStack } from '../live/live-stack.ts';
import { obsoleteIn } from '../planner/obsolete.ts';
import { instancesOf } from '../runtime/resource-records.ts';
import { archivedReading } from './reading.ts';

/** Heat's `resource_data` is a map, so any other state is wrapped in one. */
export const WRAPPED_STATE = 'calor:state';

/** Characters of nested stacks' templates and environments, which every member of a group would repeat. */
const ROOM_FOR_NESTED = 4 * 1024 * 1024;

function stateValue(text: JsonText | undefined): Value {
  const value = text === undefined ? EMPTY_MAP : parseEnvelope(text);
  return isMap(value) ? value : new Map([[WRAPPED_STATE, value]]);
}

function mapOf(members: object): ValueMap {
  const value = fromJs(members);
  return isMap(value) ? value : EMPTY_MAP;
}

interface Archiving {
  /** Adds what each resource's last snapshot saved. */
  readonly snapshots: boolean;
  /** The last operation fell short, so resources may not be as their templates say. */
  readonly isUnfinished: boolean;
  room: number;
}

/** Holds every value in clear, since an adopt needs them. */
export async function archiveStack(live: StoredStack, { snapshots = false } = {}): Promise<ValueMap> {
  const { stack, stored, data } = live;
  if (stack.abandoned !== undefined && stack.action === 'DELETE')
    return data.blobs.get<ValueMap>(stack.abandoned);
  const own = await archiveOne(live, { snapshots, isUnfinished: isUnfinished(stack), room: ROOM_FOR_NESTED });
  if (stack.parent) return own;
  const top = mapOf({
    files: await stored.allFiles(),
    template_name: stored.spec.template.file,
    relative_files: stored.bundle.relative,
    reading: await archivedReading(stored, (await templateData(live, true)).spelling),
    termination_protection: stack.terminationProtection,
    simulated: stack.simulated,
    former_ids: stack.formerIds,
    abandoned: false,
  });
  return new Map([...own, ...top]);
}

async function archiveOne(live: StoredStack, archiving: Archiving): Promise<ValueMap> {
  const { stack, stored } = live;
  const documents = await documentsOf(live, archiving);
  await stored.loadTemplate();
  const names =
    stack.deletedAt === undefined ? await live.resolve(() => live.definition.enabledResourceNames()) : [];
  const types = new Map(names.map((name) => [name, live.definition.resourceDefinition(name).type]));
  const records = await live.records();
  // An update that fell short may not have come to replace one whose type it changed.
  const isTaken = ({ name, current }: ResourceRecord, instance: Instance): boolean =>
    instance === current && (archiving.isUnfinished ? types.get(name) === instance.type : types.has(name));
  const resources = new Map<string, Value>();
  const leftBehind: Value[] = [];
  const shared = new Set(
    (await obsoleteIn(live)).flatMap(({ instance, isShared }) => (isShared ? instance : [])),
  );
  for (const record of records.values()) {
    for (const instance of instancesOf(record)) {
      if (isTaken(record, instance))
        resources.set(record.name, await archiveResource(live, record.name, instance, archiving));
      else if (isLeftBehind(live, record, instance) && !shared.has(instance.key))
        leftBehind.push(await archiveResource(live, record.name, instance, archiving));
    }
  }
  const { id, name, action, status, project, tags } = stack;
  return mapOf({
    name,
    id,
    action,
    status,
    project_id: project,
    stack_user_project_id: project,
    tags,
    ...documents,
    files: EMPTY_MAP,
    resources,
    incomplete: archiving.isUnfinished || undefined,
    left_behind: leftBehind.length > 0 ? leftBehind : undefined,
  });
}

/** An adopt needs them only of the top stack, and a group's template for its members. */
async function documentsOf(live: StoredStack, archiving: Archiving): Promise<object> {
  const { stack, stored } = live;
  const hasRoom = archiving.room > 0;
  const template = hasRoom || stored.isGenerated ? (await templateData(live, true)).value : undefined;
  if (!hasRoom) return { template: template && new Exact(template) };
  const written = environmentValue(stored.spec.environment);
  const environment = isKnown(written) ? written : EMPTY_MAP;
  if (stack.parent)
    archiving.room -= jsonText([environment, stored.isGenerated ? null : (template ?? null)]).length;
  return { template: new Exact(template ?? null), environment };
}

function isLeftBehind({ tree }: StoredStack, { current }: ResourceRecord, instance: Instance): boolean {
  const { physicalId, action, status, inputs, implementation } = instance;
  if (physicalId === undefined || (action === 'DELETE' && status === 'COMPLETE')) return false;
  // A replaced one is still the stack's, whatever its policy: going back would bring it into use again.
  if (instance !== current) return inputs.externalId === undefined;
  const plugin = tree.plugins.resources.get(implementation);
  return !new Diagnostics().attempt(() => deletionPolicyOf(inputs, plugin, false))?.startsWith('Retain');
}

async function archiveResource(
  live: StoredStack,
  name: string,
  instance: Instance,
  archiving: Archiving,
): Promise<ValueMap> {
  const { physicalId = null, type, action, status, inputs, state, snapshot, nested, referenceId } = instance;
  const child = await live.child(instance);
  const isAbsent =
    physicalId === null || (nested && !child) || (action === 'DELETE' && status === 'COMPLETE');
  const own = mapOf({
    name,
    resource_id: physicalId,
    type,
    action,
    status,
    metadata: inputs.metadata,
    resource_data: stateValue(state),
    snapshot_data: archiving.snapshots ? snapshot : undefined,
    ...(archiving.isUnfinished && {
      implementation: instance.implementation,
      applied_properties: nested ? undefined : inputs.properties,
      unfinished: isAbsent ? 'absent' : referenceId || nested ? undefined : 'partial',
    }),
  });
  return child ? new Map([...own, ...(await archiveOne(child, archiving))]) : own;
}
