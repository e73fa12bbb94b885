// The two ways to show progress: a tree that is drawn again and again, and lines for a log.
import { clockText, durationText, eventLine, markedIf, reasonText, statusLine } from '../common/format.ts';
import { pathOf, type EventReply, type ResourceReply, type StackReply } from '../common/replies.ts';
import { note, redraw, styled, windowSize } from '../common/terminal.ts';
import { FRAME_MS, frameOf } from './frame.ts';
import type { Tracker } from './tracker.ts';

/** Silence for this long is explained, by what is being waited for. */
const QUIET_MS = 1_000;
const REMIND_EVERY_MS = 30_000;
const WAITS_SHOWN = 10;
/** Listing a large tree is work for the API, so it takes at most a tenth of the time. */
const LISTING_SHARE = 10;

interface Display {
  show(state: StackReply, events: readonly EventReply[]): void;
  /** Whether it is time to list the resources, for `showWaits`. */
  wantsWaits(): boolean;
  showWaits(resources: readonly ResourceReply[]): void;
  close(): void;
}

/** The command that clears a resource's hook. */
type HookAdvice = (path: string, hook: string) => string;

export class PlainLines implements Display {
  #explainAt = Date.now() + QUIET_MS;

  constructor(private readonly advice: HookAdvice) {}

  show(_state: StackReply, events: readonly EventReply[]): void {
    note(events.map((event) => eventLine(event, clockText(event.event_time))));
    if (events.length > 0) this.#explainAt = Date.now() + QUIET_MS;
  }

  wantsWaits(): boolean {
    return Date.now() >= this.#explainAt;
  }

  showWaits(resources: readonly ResourceReply[]): void {
    const now = Date.now();
    this.#explainAt = now + REMIND_EVERY_MS;
    const lines = resources.flatMap((resource) => {
      const path = pathOf(resource);
      const { hook, deadline, resource_status, resource_status_reason } = resource;
      const line = (text: string): string => statusLine(clockText(now), 'waiting', path, text);
      if (hook) return line(`Paused at its ${hook} hook. Go on with: ${this.advice(path, hook)}`);
      if (!deadline || !resource_status.endsWith('_IN_PROGRESS')) return [];
      const left = durationText(Date.parse(deadline) - now);
      return line(`${reasonText(resource_status_reason)} (${left} left)`.trimStart());
    });
    const more = lines.length - WAITS_SHOWN;
    note(more > 0 ? [...lines.slice(0, WAITS_SHOWN), `... and ${more} more`] : lines);
  }

  close(): void {}
}

export class LiveTree implements Display {
  readonly #startedAt = Date.now();
  readonly #timer = setInterval(() => this.#draw(), FRAME_MS).unref();
  readonly #advised = new Set<string>();
  #state: StackReply | undefined;
  #askedAt = 0;
  #askAt = Date.now() + QUIET_MS;

  constructor(
    private readonly tracker: Tracker,
    private readonly advice: HookAdvice,
  ) {}

  show(state: StackReply): void {
    this.#state = state;
  }

  wantsWaits(): boolean {
    this.#askedAt = Date.now();
    return this.#askedAt >= this.#askAt;
  }

  /** A command goes above the tree, where it is not cut short and stays still to be copied. */
  showWaits(resources: readonly ResourceReply[]): void {
    const now = Date.now();
    this.#askAt = now + Math.max(QUIET_MS, LISTING_SHARE * (now - this.#askedAt));
    const fresh = resources
      .flatMap((resource) => (resource.hook ? this.advice(pathOf(resource), resource.hook) : []))
      .slice(0, WAITS_SHOWN)
      .filter((command) => !this.#advised.has(command));
    for (const command of fresh) this.#advised.add(command);
    note(fresh.map((command) => [styled('yellow', 'Paused at a hook.'), ` Go on with: ${command}`]));
  }

  close(): void {
    clearInterval(this.#timer);
    this.#draw({ last: true });
  }

  #draw(options?: { last: boolean }): void {
    if (!this.#state) return;
    const { stack_name, stack_status: status, simulated } = this.#state;
    const title = markedIf(simulated, stack_name);
    const times = { startedAt: this.#startedAt, now: Date.now() };
    redraw(frameOf({ title, status, resources: this.tracker.resources, ...times, ...windowSize() }), options);
  }
}
