// What cfn-init, cfn-hup and cfn-signal ask of a stack. Each call reads only the resource that it names.
import type { Action, Status } from '../../definition/node-data.ts';
import { isSameToken } from '../../values/tokens.ts';
import { recordSignal, signalBody } from '../../builtins/common/waiting/signals.ts';
import { LIMITS } from '../../values/limits.ts';
import { stackArn } from '../../template/format.ts';
import { EMPTY_MAP, isMap, type Value, type ValueMap } from '../../values/values.ts';
import type { Host } from '../runtime/host.ts';
import { causeOf, fromText, resourceContext, toText } from '../live/contexts.ts';
import { StoredStack } from '../live/live-stack.ts';
import { evaluateNow } from '../live/outputs.ts';
import { missingResource, Refusal } from '../../protocol/refusal.ts';
import { eventFor, reviseResource, withInstance } from '../runtime/resource-records.ts';
import { wakeResource } from '../runtime/wake.ts';
import { cfnToken } from '../lookups/stack-url.ts';
import { sequelOf } from '../../builtins/cloudformation/policies/stabilization.ts';

export interface ResourceDetail {
  readonly stackName: string;
  readonly stackArn: string;
  readonly name: string;
  readonly type: string;
  readonly physicalId?: string;
  readonly action: Action;
  readonly status: Status;
  readonly reason: string;
  readonly updatedAt: number;
  readonly metadata: ValueMap;
}

/** Gives a signal to the policy that waits for it, and tells whether there was one. */
export async function signalPolicy(live: StoredStack, name: string, payload: Value): Promise<boolean> {
  const { host, data, stack } = live;
  const seen = await live.instance(name);
  if (!seen || !sequelOf(seen)?.awaitsSignals) return false;
  const moment = host.store.ids.moment();
  let isTaken = false;
  await host.serialized(`signal ${stack.id} ${name}`, () =>
    reviseResource(data, name, (record) => {
      const { current } = record;
      // A write whose reply was lost comes back as a conflict.
      isTaken = record.outbox.some(({ id }) => id === moment.id);
      if (isTaken || !current?.pending || current.pending.token !== seen.pending?.token) return undefined;
      const context = {
        ...resourceContext(live, name, current),
        state: fromText(current.pending.signals),
        now: moment.at,
      };
      try {
        const { state, reason } = recordSignal(context, signalBody(payload));
        const pending = { ...current.pending, signals: toText(state) };
        const facts = {
          ...current,
          action: 'SIGNAL',
          status: 'COMPLETE',
          reason: causeOf(reason, current),
        } as const;
        isTaken = true;
        return {
          record: withInstance(record, current.key, () => ({ ...current, pending })),
          events: [{ ...eventFor(host, name, facts), ...moment }],
        };
      } catch (error) {
        throw new Refusal('invalid', `Resource "${name}" refused the signal: ${causeOf(error, current)}`);
      }
    }),
  );
  if (isTaken) await wakeResource(host, data, name);
  return isTaken;
}

/** A stack, as the holder of its `Calor::CfnUrl` may use it. */
export class HelperCalls {
  /** Whatever does not match is simply not found. */
  static async open(host: Host, stackId: string, token: string): Promise<HelperCalls> {
    const stack = /^[\da-f-]{36}$/.test(stackId) ? await host.store.stack(stackId) : undefined;
    const expected = stack && cfnToken(await host.store.dataOf(stack), stackId);
    if (!stack || stack.deletedAt !== undefined || !isSameToken(expected, token))
      throw new Refusal('not-found', 'This URL belongs to no stack');
    return new HelperCalls(await StoredStack.open(host, stack));
  }

  readonly #live: StoredStack;

  private constructor(live: StoredStack) {
    this.#live = live;
  }

  /** During an update it has the new metadata, which is how cfn-hup hears of a change. */
  async describe(stackName: string, name: string): Promise<ResourceDetail> {
    const live = this.#live;
    const { stack, definition } = live;
    await this.#check(stackName, name);
    const whose = { stackName: stack.name, stackArn: String(stackArn(stack)), name };
    const instance = await live.instance(name);
    if (instance) {
      const { type, physicalId, action, status, reason, updatedAt, pending, inputs } = instance;
      const { metadata } = pending?.inputs ?? inputs;
      return { ...whose, type, physicalId, action, status, reason, updatedAt, metadata };
    }
    const { type, metadata } = await live.resolve(() => definition.resourceDefinition(name));
    const datum = metadata && (await evaluateNow(live, metadata));
    const value = datum && 'value' in datum && isMap(datum.value) ? datum.value : EMPTY_MAP;
    return {
      ...whose,
      type,
      action: 'CREATE',
      status: 'IN_PROGRESS',
      reason: '',
      updatedAt: stack.createdAt,
      metadata: value,
    };
  }

  async signal(stackName: string, name: string, uniqueId: string, status: string): Promise<void> {
    await this.#check(stackName, name);
    const payload = new Map(
      Object.entries({ UniqueId: uniqueId, Status: status, Reason: `Signal from ${uniqueId}` }),
    );
    if (!(await signalPolicy(this.#live, name, payload)))
      throw new Refusal('not-supported', `Resource "${name}" is not waiting for signals`);
  }

  async #check(stackName: string, name: string): Promise<void> {
    const live = this.#live;
    const { stack, definition } = live;
    if (![stack.name, stack.id, stackArn(stack)].includes(stackName))
      throw new Refusal(
        'invalid',
        `This URL belongs to the stack "${stack.name}", not to ${JSON.stringify(stackName)}`,
      );
    const isListed =
      name.length <= LIMITS.resourceName &&
      ((await live.instance(name)) ??
        (await live.resolve(() => definition.hasResource(name) && definition.isEnabled(name))));
    if (!isListed) throw missingResource(stack, name);
  }
}
