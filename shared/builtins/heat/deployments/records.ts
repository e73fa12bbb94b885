// Software configs and deployments as a project keeps them, whether a stack or a client of the API made them.
import {
  compareText,
  Exact,
  fromJs,
  marksFrom,
  showMembers,
  type Collection,
  type Collections,
  type Marks,
  type Value,
  type ValueMap,
} from '../../../plugin.ts';

export interface Config {
  readonly id: string;
  readonly name: string;
  readonly group: string;
  readonly config: Value;
  readonly inputs: readonly ValueMap[];
  readonly outputs: readonly ValueMap[];
  readonly options: ValueMap;
  readonly createdAt: number;
  /** The stack whose resource it is. */
  readonly stackId?: string;
  /** Of the members above; null if none is secret. See `configMarks` for a record without it. */
  readonly marks?: Marks | null;
}

export interface Deployment {
  readonly id: string;
  readonly serverId: string;
  /** The config that the server is given. For a resource, each run has its own. */
  readonly configId: string;
  readonly inputValues: ValueMap;
  readonly outputValues?: ValueMap;
  readonly action: string;
  readonly status: string;
  readonly reason: string;
  readonly createdAt: number;
  readonly updatedAt?: number;
  /** The resource that waits for it. */
  readonly owner?: { readonly stackId: string; readonly resource: string };
  /** In the signal URL of the present run. */
  readonly token?: string;
  /** Its server has been deleted, so nothing will answer another run. */
  readonly isServerGone?: boolean;
  /** Of `inputValues` and `outputValues`, as for a config. */
  readonly marks?: Marks | null;
}

/** Calor 0.1 kept no marks, so any value in what a stack stored with it may be secret. */
export function configMarks(config: Config | undefined): Marks | undefined {
  if (config?.stackId === undefined || config.marks !== undefined) return config?.marks ?? undefined;
  const inputs = marksFrom(config.inputs.map((_, index) => [index, wholly('value', 'default')]));
  return marksFrom(Object.entries({ config: true, options: true, inputs }));
}

export function deploymentMarks({ owner, marks, inputValues }: Deployment): Marks | undefined {
  if (!owner || marks !== undefined) return marks ?? undefined;
  return marksFrom(Object.entries({ inputValues: wholly(...inputValues.keys()), outputValues: true }));
}

export function wholly(...members: string[]): Marks {
  return new Map(members.map((name) => [name, true]));
}

export function configsOf(project: Collections): Collection<Config> {
  return project.collection('calor software configs');
}

export function deploymentsOf(project: Collections): Collection<Deployment> {
  return project.collection('calor software deployments');
}

/** The IDs of a server's deployments. An entry is written first and removed last, so it may lead nowhere. */
function indexOf(project: Collections, serverId: string): Collection<string> {
  return project.collection(`calor deployments of ${serverId}`);
}

export async function putDeployment(project: Collections, deployment: Deployment): Promise<void> {
  const { id, serverId } = deployment;
  await indexOf(project, serverId).change(id, () => id);
  await deploymentsOf(project).change(id, () => deployment);
}

export async function removeDeployment(project: Collections, id: string, serverId: string): Promise<void> {
  await deploymentsOf(project).change(id, () => undefined);
  await indexOf(project, serverId).change(id, () => undefined);
}

export async function deploymentsOn(project: Collections, serverId: string): Promise<Deployment[]> {
  const ids = await indexOf(project, serverId).list();
  const found = await Promise.all(ids.map((id) => deploymentsOf(project).get(id)));
  return found.filter((deployment) => deployment !== undefined);
}

export async function markServerGone(project: Collections, serverId: string): Promise<void> {
  for (const { id } of await deploymentsOn(project, serverId))
    await deploymentsOf(project).change(id, (latest) => latest && { ...latest, isServerGone: true });
}

/** In the form that the API and a server's agent know. */
export function configValue(record: Config, reveal = false): ValueMap {
  const { id, name, group, createdAt, config, inputs, outputs, options } = record;
  const time = new Date(createdAt).toISOString().replace(/\.\d+Z$/, 'Z');
  const value = fromJs({
    id,
    name,
    group,
    creation_time: time,
    config: new Exact(config),
    inputs,
    outputs,
    options,
  });
  return showMembers(value, configMarks(record), reveal);
}

/** The configs for a server to apply, in the order of their names. */
export async function deployedConfigs(
  project: Collections,
  serverId: string,
  reveal = false,
): Promise<Value[]> {
  const deployments = await deploymentsOn(project, serverId);
  const configs = await Promise.all(deployments.map(({ configId }) => configsOf(project).get(configId)));
  return configs
    .filter((config) => config !== undefined)
    .sort((a, b) => compareText(a.name, b.name) || compareText(a.id, b.id))
    .map((config) => configValue(config, reveal));
}

export function nameOf(entry: ValueMap): string {
  const name = entry.get('name');
  return typeof name === 'string' ? name : '';
}
