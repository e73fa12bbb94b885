// A project's software configs and deployments, for the API.
import type { Collections } from '../../../shared/definition/collection.ts';
import { isSameToken } from '../../../shared/values/tokens.ts';
import {
  configsOf,
  deployedConfigs,
  deploymentsOf,
  deploymentsOn,
  putDeployment,
  removeDeployment,
  type Config,
  type Deployment,
} from '../../../shared/builtins/heat/deployments/records.ts';
import { recordReply } from '../../../shared/builtins/heat/deployments/replies.ts';
import { EMPTY_MAP, isMap, kindOf, type Value } from '../../../shared/values/values.ts';
import { collectionsOf } from '../../../shared/engine/runtime/collections.ts';
import type { Host } from '../../../shared/engine/runtime/host.ts';
import { notFound, Refusal } from '../../../shared/protocol/refusal.ts';
import { wakeResource } from '../../../shared/engine/runtime/wake.ts';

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
  readonly #host: Host;
  readonly #project: Collections;

  /** @internal */
  constructor(host: Host, project: string) {
    this.#host = host;
    this.#project = collectionsOf(host, project);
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
    const config = { ...given, id: this.#host.store.ids.uuid(), createdAt: this.#host.clock.now() };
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
  metadata(serverId: string): Promise<Value[]> {
    return deployedConfigs(this.#project, serverId);
  }

  async addDeployment(given: Omit<Deployment, 'id' | 'createdAt' | 'owner' | 'token'>): Promise<Deployment> {
    await this.config(given.configId);
    const deployment = { ...given, id: this.#host.store.ids.uuid(), createdAt: this.#host.clock.now() };
    await putDeployment(this.#project, deployment);
    return deployment;
  }

  /** Of a stack's deployment, only the result can be set. */
  async changeDeployment(id: string, changes: DeploymentChanges): Promise<Deployment> {
    const { owner } = await this.deployment(id);
    if (changes.configId ?? changes.inputValues ?? changes.action) refuseOwned('deployment', owner?.stackId);
    if (changes.configId !== undefined) await this.config(changes.configId);
    const given = Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined));
    const updatedAt = this.#host.clock.now();
    await deploymentsOf(this.#project).change(id, (latest) => latest && { ...latest, ...given, updatedAt });
    await this.#wake(owner);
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
    await recordReply(this.#project, deployment, payload ?? EMPTY_MAP, this.#host.clock.now());
    await this.#wake(deployment.owner);
  }

  async #wake(owner: Deployment['owner']): Promise<void> {
    const stack = owner && (await this.#host.store.stack(owner.stackId));
    if (stack) await wakeResource(this.#host, await this.#host.store.dataOf(stack), owner.resource);
  }
}
