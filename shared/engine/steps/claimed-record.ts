// One invocation's claim on a resource. Changes are staged and written together, and only while the claim
// is still its own.
import type { NodeRef } from '../../protocol/workflows.ts';
import type { StackEvent } from '../../state/history.ts';
import type { Claim, ClaimBase, ClaimState, Instance, ResourceRecord } from '../../state/resource.ts';
import type { Reading } from '../../store/items.ts';
import type { StackData } from '../../store/stack-data.ts';
import type { Host } from '../runtime/host.ts';
import {
  claimOf,
  eventFor,
  instancesOf,
  isActive,
  reviseResource,
  withClaim,
  withInstance,
  type EventFacts,
} from '../runtime/resource-records.ts';
import { ClaimLost } from './interruptions.ts';

type Edit = (record: ResourceRecord) => ResourceRecord;

export class ClaimedRecord {
  #reading: Reading<ResourceRecord>;
  #record: ResourceRecord;
  #edits: Edit[] = [];
  #events: StackEvent[] = [];

  /** Gives the claim instead if the node has ended, and `undefined` if a later operation has the resource. */
  static async take(host: Host, data: StackData, ref: NodeRef): Promise<ClaimedRecord | Claim | undefined> {
    const owner = host.store.ids.hex(8);
    const { operation, phase, node, attempt } = ref;
    let followsPause = false;
    const reading = await reviseResource(data, ref.resource, (record) => {
      const earlier = claimOf(record, ref);
      followsPause = earlier?.state === 'waiting';
      const isLater = (claim: Claim): boolean =>
        claim.operation > operation || (claim.operation === operation && claim.phase > phase);
      if (record.claims.some(isLater)) return undefined;
      if (
        earlier &&
        (!isActive(earlier) ||
          (host.isLive(earlier.lease) && (earlier.state === 'running' || earlier.attempt !== attempt)))
      )
        return undefined;
      const { passed = [], recreations = 0, retries = 0, hook } = earlier ?? {};
      const claim: Claim = {
        operation,
        phase,
        node,
        attempt,
        owner,
        lease: host.lease(),
        state: 'running',
        passed,
        recreations,
        retries,
        hook,
        // This may be a duplicate, with the execution itself still parked. A token that is used up does no harm.
        ...(earlier?.attempt === attempt && { token: earlier.token, parkedIn: earlier.parkedIn }),
      };
      // An earlier operation's claim is spent, or was made too late to pass the fence.
      const others = record.claims.filter(
        (other) => other !== earlier && other.operation === operation && other.phase === phase,
      );
      return { record: { ...record, claims: [...others, claim] } };
    });
    const claim = claimOf(reading.record, ref);
    return reading.record && claim?.owner === owner
      ? new ClaimedRecord(host, data, ref, reading, reading.record, followsPause)
      : claim;
  }

  private constructor(
    private readonly host: Host,
    private readonly data: StackData,
    private readonly ref: NodeRef,
    reading: Reading<ResourceRecord>,
    record: ResourceRecord,
    /** The invocation before this one ended in good order, with all that it had learned stored. */
    readonly followsPause: boolean,
  ) {
    this.#reading = reading;
    this.#record = record;
  }

  /** With the staged changes. */
  get record(): ResourceRecord {
    return this.#record;
  }

  get claim(): Claim {
    const claim = claimOf(this.#record, this.ref);
    if (!claim) throw new ClaimLost();
    return claim;
  }

  instance(key: string): Instance {
    const instance = instancesOf(this.#record).find((candidate) => candidate.key === key);
    if (!instance) throw new Error(`Resource "${this.ref.resource}" has lost an instance`);
    return instance;
  }

  /** Whether this operation has begun an action that has not ended. */
  get hasPendingAction(): boolean {
    return instancesOf(this.#record).some(({ pending }) => pending?.operation === this.ref.operation);
  }

  hasPassed(milestone: string): boolean {
    return this.claim.passed.includes(milestone);
  }

  /** `edit` runs again if a signal changes the record before the write. */
  stage(edit: Edit): void {
    this.#edits.push(edit);
    this.#record = edit(this.#record);
  }

  changeInstance(key: string, edit: (instance: Instance) => Instance | undefined): void {
    this.stage((record) => withInstance(record, key, edit));
  }

  changeClaim(edit: (claim: Claim) => Partial<ClaimBase>): void {
    this.stage((record) => {
      const claim = claimOf(record, this.ref);
      return claim ? withClaim(record, claim, { ...claim, ...edit(claim) }) : record;
    });
  }

  pass(milestone: string): void {
    this.changeClaim(({ passed }) => ({ passed: [...passed, milestone] }));
  }

  /** Ends this invocation's work. */
  setState(state: ClaimState): void {
    this.stage((record) => {
      const claim = claimOf(record, this.ref);
      return claim?.state === 'running' ? withClaim(record, claim, { ...claim, ...state }) : record;
    });
  }

  announce(facts: EventFacts, reason?: string, hook?: StackEvent['hook']): void {
    this.#events.push({ ...eventFor(this.host, this.ref.resource, facts, reason), hook });
  }

  /** Writes what is staged. `seconds` is how long the step will then sleep. */
  async commit(seconds = 0): Promise<void> {
    const { host, ref } = this;
    const [was, owner] = [this.claim.owner, host.store.ids.hex(8)];
    this.changeClaim(() => ({ owner, lease: host.lease(seconds) }));
    const revise = (latest: ResourceRecord) => {
      const holder = claimOf(latest, ref)?.owner;
      // A write whose reply was lost comes back as a conflict.
      if (holder === owner) return undefined;
      if (holder !== was) throw new ClaimLost();
      const isAsRead = latest === this.#reading.record;
      const record = isAsRead ? this.#record : this.#edits.reduce((record, edit) => edit(record), latest);
      return { record, events: this.#events };
    };
    this.#reading = await reviseResource(this.data, ref.resource, revise, this.#reading);
    this.#record = this.#reading.record ?? this.#record;
    [this.#edits, this.#events] = [[], []];
  }

  /** Gives up the claim and the staged changes, so that the next invocation need not wait for the lease. */
  async letGo(how: 'expire' | 'remove'): Promise<void> {
    const lease = { until: 0, givenUpAt: this.host.clock.now() };
    const owners = [claimOf(this.#reading.record, this.ref)?.owner, this.claim.owner];
    await reviseResource(this.data, this.ref.resource, (record) => {
      const claim = claimOf(record, this.ref);
      if (!claim || !owners.includes(claim.owner) || claim.state !== 'running') return undefined;
      if (how === 'expire') return { record: withClaim(record, claim, { ...claim, lease }) };
      return { record: { ...record, claims: record.claims.filter((other) => other !== claim) } };
    });
  }
}
