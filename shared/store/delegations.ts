// The rights that callers have left with each tree of stacks, and which of those may no longer be needed.
import type { Lease } from '../state/common.ts';
import { Items, type Wiring } from './items.ts';
import type { ItemKey } from './ports.ts';
import type { TreeKey } from './store-ports.ts';

export interface DelegationRecord extends TreeKey {
  readonly id: string;
  /** While its request is at work. */
  readonly lease?: Lease;
  /** The grant, under the tree's key. */
  readonly sealed?: string;
}

export type DelegationName = Pick<DelegationRecord, 'rootId' | 'id'>;

const UNSETTLED = 'delegating';

function keyOf({ rootId, id }: DelegationName): ItemKey {
  return { pk: `delegations#${rootId}`, sk: id };
}

export class DelegationRecords {
  readonly #records: Items<DelegationRecord>;
  readonly #unsettled: Items<DelegationRecord>;

  constructor(wiring: Wiring) {
    this.#records = new Items(wiring);
    this.#unsettled = new Items(wiring);
  }

  get(name: DelegationName): Promise<DelegationRecord | undefined> {
    return this.#records.get(keyOf(name));
  }

  of(rootId: string): Promise<DelegationRecord[]> {
    return this.#records.list({ pk: `delegations#${rootId}` });
  }

  /** It is listed first, so that none is ever missed. */
  async add(record: DelegationRecord): Promise<void> {
    await this.unsettle(record);
    await this.put(record);
  }

  put(record: DelegationRecord): Promise<void> {
    return this.#records.put(keyOf(record), record);
  }

  delete(name: DelegationName): Promise<void> {
    return this.#records.delete(keyOf(name));
  }

  /** As they were added: those whose trees have not been seen at rest since. */
  unsettled(): Promise<DelegationRecord[]> {
    return this.#unsettled.list({ pk: UNSETTLED });
  }

  unsettle(record: DelegationRecord): Promise<void> {
    return this.#unsettled.put({ pk: UNSETTLED, sk: record.id }, record);
  }

  settle({ id }: DelegationName): Promise<void> {
    return this.#unsettled.delete({ pk: UNSETTLED, sk: id });
  }
}
