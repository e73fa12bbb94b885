import {
  PutEventsCommand,
  type EventBridgeClient,
  type PutEventsRequestEntry,
} from '@aws-sdk/client-eventbridge';
import type { StackEvent } from '../../shared/state/history.ts';
import type { Clock } from '../../shared/store/ports.ts';
import type { EventSink, StackPlace } from '../../shared/store/store-ports.ts';
import { EVENT_SOURCE, EVENT_TYPES } from './environment.ts';

/** AWS's limit. Reasons and messages are cut short, so ten are within its limit on bytes. */
const ENTRIES_IN_A_CALL = 10;
const RETRY_PAUSES_MS = [0, 100, 400, 1600];

export interface EventDetail extends Omit<StackEvent, 'at'> {
  readonly project: string;
  readonly stack: string;
  readonly stackId: string;
  readonly rootStackId: string;
  readonly nested: boolean;
}

export class EventBus implements EventSink {
  constructor(
    private readonly client: EventBridgeClient,
    private readonly bus: string,
    private readonly clock: Clock,
  ) {}

  async publish(stack: StackPlace, events: readonly StackEvent[]): Promise<void> {
    const entries = events.map((event) => this.#entry(stack, event));
    while (entries.length > 0) await this.#send(entries.splice(0, ENTRIES_IN_A_CALL));
  }

  #entry({ id, project, name, rootId }: StackPlace, { at, ...event }: StackEvent): PutEventsRequestEntry {
    const detail: EventDetail = {
      ...event,
      project,
      stack: name,
      stackId: id,
      rootStackId: rootId,
      nested: id !== rootId,
    };
    return {
      EventBusName: this.bus,
      Source: EVENT_SOURCE,
      DetailType: event.resource === undefined ? EVENT_TYPES.stack : EVENT_TYPES.resource,
      Time: new Date(at),
      Detail: JSON.stringify(detail),
    };
  }

  /** A call succeeds even when some of its entries are throttled, so the SDK's own retries miss those. */
  async #send(entries: PutEventsRequestEntry[]): Promise<void> {
    let left = entries;
    let cause: string | undefined;
    for (const pause of RETRY_PAUSES_MS) {
      if (pause > 0) await new Promise<void>((resolve) => this.clock.after(pause, resolve));
      const { Entries = [] } = await this.client.send(new PutEventsCommand({ Entries: left }));
      left = left.filter((_, index) => Entries[index]?.ErrorCode);
      if (left.length === 0) return;
      cause = Entries.find(({ ErrorCode }) => ErrorCode)?.ErrorCode;
    }
    throw new Error(`EventBridge did not take ${left.length} of ${entries.length} events: ${cause}`);
  }
}
