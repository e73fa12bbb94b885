// A project's software configs and deployments, for the API.
import {
  configMarks,
  configsOf,
  deployedConfigs,
  deploymentsOf,
  deploymentsOn,
  putDeployment,
  removeDeployment,
  wholly,
  type Config,
  type Deployment,
} from '../../../shared/builtins/heat/deployments/records.ts';
import { recordReply } from '../../../shared/builtins/heat/deployments/replies.ts';
import { Project } from '../../../shared/engine/api/project.ts';
import type { ProjectServices } from '../../../shared/engine/requests/services.ts';
import { notFound, Refusal } from '../../../shared/protocol/refusal.ts';
import { isSameToken } from '../../../shared/values/tokens.ts';
import { EMPTY_MAP, isMap, kindOf, type Value } from '../../../shared/values/values.ts';

export type DeploymentChanges = Partial<
  Pick<Deployment, 'configId' | 'inputValues' | 'outputValues' | 'action' | 'status' | 'reason'>
>;

function oldestFirst<T extends Config | Deployment>(records: readonly T[]): T[] {
  return records.toSorted((a, b) => a.createdAt - b.createdAt || (a.id < b.id ? -1 : 1));
}

function refuseOwned(kind: string, stackId: string | undefined): void {
  if (stackId !== undefined)
    throw new Refusal(
      'not-supported',
      `This ${kind} belongs to the stack ${stackId}: update or delete the stack`,
    );
}

export class Software {
  readonly #project: ProjectServices;

  constructor({ services }: Project) {
    this.#project = services;
  }

  async configs(): Promise<Config[]> {
    return oldestFirst(await configsOf(this.#project).list());
  }

  async config(id: string): Promise<Config> {
    const config = await configsOf(this.#project).get(id);
    if (!config) throw notFound('software config', id);
    return config;
  }

  async addConfig(given: Omit<Config, 'id' | 'createdAt' | 'stackId'>): Promise<Config> {
    const config = { ...given, id: this.#project.uuid(), createdAt: this.#project.now() };
    await configsOf(this.#project).change(config.id, () => config);
    return config;
  }

  async removeConfig(id: string): Promise<void> {
    refuseOwned('software config', (await this.config(id)).stackId);
    const user = (await this.deployments()).find(({ configId }) => configId === id);
    if (user) throw new Refusal('not-supported', `This software config is used by the deployment ${user.id}`);
    await configsOf(this.#project).change(id, () => undefined);
  }

  async deployments(serverId?: string): Promise<Deployment[]> {
    const project = this.#project;
    return oldestFirst(await (serverId ? deploymentsOn(project, serverId) : deploymentsOf(project).list()));
  }

  async deployment(id: string): Promise<Deployment> {
    const deployment = await deploymentsOf(this.#project).get(id);
    if (!deployment) throw notFound('software deployment', id);
    return deployment;
  }

  /** The configs that a server is to apply. */
  metadata(serverId: string, reveal?: boolean): Promise<Value[]> {
    return deployedConfigs(this.#project, serverId, reveal);
  }

  async addDeployment(given: Omit<Deployment, 'id' | 'createdAt' | 'owner' | 'token'>): Promise<Deployment> {
    const secrecy = await this.#secrecyFrom(given.configId);
    const deployment = { ...given, ...secrecy, id: this.#project.uuid(), createdAt: this.#project.now() };
    await putDeployment(this.#project, deployment);
    return deployment;
  }

  /** A script may print the secrets that are in it. */
  async #secrecyFrom(configId: string): Promise<Pick<Deployment, 'marks'>> {
    return configMarks(await this.config(configId)) ? { marks: wholly('outputValues') } : {};
  }

  /** Of a stack's deployment, only the result can be set. */
  async changeDeployment(id: string, changes: DeploymentChanges): Promise<Deployment> {
    const { owner } = await this.deployment(id);
    if (owner) await this.#project.checkMaySteer(owner.stackId);
    if (changes.configId ?? changes.inputValues ?? changes.action) refuseOwned('deployment', owner?.stackId);
    const secrecy = changes.configId === undefined ? {} : await this.#secrecyFrom(changes.configId);
    const given = Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined));
    const updatedAt = this.#project.now();
    await deploymentsOf(this.#project).change(
      id,
      (latest) => latest && { ...latest, ...given, ...secrecy, updatedAt },
    );
    await this.#project.wake(owner);
    return this.deployment(id);
  }

  async removeDeployment(id: string): Promise<void> {
    const { owner, serverId } = await this.deployment(id);
    refuseOwned('deployment', owner?.stackId);
    await removeDeployment(this.#project, id, serverId);
  }

  /** A server's reply to one run of a deployment. The token stands in for credentials. */
  async signal(id: string, token: string, payload: Value): Promise<void> {
    const deployment = await deploymentsOf(this.#project).get(id);
    if (!deployment || !isSameToken(deployment.token, token))
      throw new Refusal('not-found', 'This signal URL belongs to no deployment');
    if (payload !== null && !isMap(payload))
      throw new Refusal('invalid', `A signal must be a JSON object, not ${kindOf(payload)}`);
    await recordReply(this.#project, deployment, payload ?? EMPTY_MAP, this.#project.now());
    await this.#project.wake(deployment.owner);
  }
}
