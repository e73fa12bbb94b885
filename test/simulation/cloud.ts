// A cloud of things that stand on each other. It remembers what each idempotency token did, failures included.
import type { Json } from '../../shared/values/values.ts';
import { SECOND, Violation, type World } from './world.ts';

export interface Behaviour {
  readonly isSlow?: boolean;
  /** Its ID is told only when it is ready, so a create that fails or is cancelled leaves nothing. */
  readonly hidesId?: boolean;
  readonly cancels?: boolean;
  readonly hasFixedName?: boolean;
  /** A snapshot saves its data, which a restore puts back into it, or into a new one. */
  readonly restores?: 'in place' | 'anew';
}

export const KINDS = {
  Instant: { hidesId: true, restores: 'in place' },
  Slow: { isSlow: true, restores: 'anew' },
  Cancellable: { isSlow: true, cancels: true, restores: 'in place' },
  Shy: { isSlow: true, hidesId: true },
  ShyCancellable: { isSlow: true, hidesId: true, cancels: true },
  Named: { isSlow: true, hasFixedName: true },
} as const satisfies Record<string, Behaviour>;

export type Kind = keyof typeof KINDS;

export interface Settings {
  /** A change to these replaces the thing. `base` is the ID of a thing that it stands on. */
  readonly zone: string;
  readonly base: string;
  readonly name: string;
  /** These change in place. `link` is the ID of a thing that it uses; `note` is only a copy of a value. */
  readonly size: string;
  readonly link: string;
  readonly note: Json;
}

/** What leaves a thing's settings and state as they are. */
export const VISITS = ['suspend', 'resume', 'adopt', 'snapshot', 'restore'] as const;
type Visit = (typeof VISITS)[number];

export function isVisit(verb: string): verb is Visit {
  return VISITS.includes(verb as Visit);
}

export interface Request {
  readonly verb: 'create' | 'update' | 'delete' | Visit;
  readonly token: string;
  readonly kind: Kind;
  readonly id?: string;
  readonly settings: Settings;
  /** What a snapshot saved, for a restore or a create. */
  readonly data?: string;
  /** Who asks and since when, for the referee. */
  readonly startedAt: number;
  readonly stackId: string;
  readonly resource: string;
}

export interface Thing {
  readonly id: string;
  readonly origin: Request;
  settings: Settings;
  state: 'creating' | 'ready' | 'updating' | 'broken' | 'deleting' | 'gone';
  isSuspended?: boolean;
  /** What its users have put in it. */
  data: string;
  job?: Job;
}

export interface Job {
  readonly request: Request;
  readonly id: string;
  state: 'running' | 'done' | 'failed';
  error?: string;
  /** The thing's data when the job ended. */
  data?: string;
}

export type JobView = Readonly<Omit<Job, 'request'>>;

export const INJECTED_FAILURE = 'The cloud is out of capacity';
export const CANCELLED = 'The job was cancelled';

function footings(settings: Settings | undefined): string[] {
  return settings ? [settings.base, settings.link].filter(Boolean) : [];
}

export class Cloud {
  readonly things = new Map<string, Thing>();
  readonly #jobs = new Map<string, Job>();
  /** These see each new request before it takes effect. */
  readonly onRequest: ((request: Request) => Promise<void>)[] = [];

  /** Whether a broken thing takes an update, as the rollback of a plan's run needs. */
  mendsInPlace = false;

  constructor(private readonly world: World) {}

  alive(): Thing[] {
    return [...this.things.values()].filter(({ state }) => state !== 'gone');
  }

  async submit(request: Request): Promise<JobView> {
    const known = this.#jobs.get(request.token);
    if (known && JSON.stringify(known.request) !== JSON.stringify(request))
      this.world.fail(
        new Error(`One token was used for two requests: ${JSON.stringify([known.request, request])}`),
      );
    if (!known) {
      for (const watcher of this.onRequest) await watcher(request).catch(this.world.fail);
      this.#begin(request);
    }
    return this.describe(request.token);
  }

  describe(token: string): JobView {
    return { ...this.#jobs.get(token)! };
  }

  cancel(token: string): void {
    const job = this.#jobs.get(token);
    if (!job || job.state === 'done' || job.request.verb === 'delete')
      throw new Error('It is too late to cancel');
    if (job.state === 'running') this.world.count('cancelled action', job.id);
    this.#end(job, CANCELLED);
  }

  #begin(request: Request): void {
    const { world } = this;
    const { verb, token, kind, settings, stackId, resource, id = `t${this.things.size + 1}` } = request;
    const thing: Thing = this.things.get(id) ?? {
      id,
      origin: request,
      settings,
      state: 'gone',
      data: request.data ?? '',
    };
    const job: Job = { request, id, state: 'running' };
    this.things.set(id, thing);
    this.#jobs.set(token, job);
    world.note(`cloud: ${verb} ${id} ${kind} ${stackId.slice(0, 4)}/${resource} ${JSON.stringify(settings)}`);
    const refusal = this.#refusal(request, thing);
    if (refusal) world.fail(refusal);
    if (refusal || (verb === 'delete' && thing.state === 'gone')) {
      Object.assign(job, { state: refusal ? 'failed' : 'done', error: refusal?.message });
      return;
    }
    if (thing.job) this.#end(thing.job, CANCELLED);
    thing.job = job;
    if (!isVisit(verb))
      thing.state = ({ create: 'creating', update: 'updating', delete: 'deleting' } as const)[verb];
    const end = (): void =>
      this.#end(job, world.strikes('definite failure', id) ? INJECTED_FAILURE : undefined);
    const { isSlow }: Behaviour = KINDS[kind];
    if (isSlow) world.clock.after(world.between(1, world.random.pick([2, 2, 8, 50]) * SECOND), end);
    else end();
  }

  /** A right engine never asks for any of these, so each also ends the run. */
  #refusal({ verb, settings }: Request, { id, state }: Thing): Violation | undefined {
    const others = this.alive().filter((other) => other.id !== id);
    if (verb === 'delete') {
      const uses = ({ settings, job }: Thing): boolean =>
        [settings, job?.request.settings].flatMap(footings).includes(id);
      const user = others.find(uses);
      return user && new Violation('dependency order', `${id} is deleted while ${user.id} uses it`);
    }
    if (isVisit(verb))
      return state === 'gone'
        ? new Violation('dependency order', `${id} gets a ${verb}, but is gone`)
        : undefined;
    const missing = footings(settings).find((footing) =>
      ['creating', 'deleting', 'gone'].includes(this.things.get(footing)?.state ?? 'gone'),
    );
    if (missing) return new Violation('dependency order', `${id} is put on ${missing}, which is not there`);
    if (verb === 'update' && state !== 'ready' && !(state === 'broken' && this.mendsInPlace))
      return new Violation('dependency order', `${id} is updated while it is ${state}`);
    const namesake = others.find((other) => settings.name && other.settings.name === settings.name);
    return namesake && new Violation('created twice', `${id} would have the name of ${namesake.id}`);
  }

  #end(job: Job, error: string | undefined): void {
    if (job.state !== 'running') return;
    const { verb, kind, settings, data = '' } = job.request;
    const thing = this.things.get(job.id)!;
    const { hidesId }: Behaviour = KINDS[kind];
    Object.assign(job, { state: error ? 'failed' : 'done', error, data: thing.data });
    thing.job = undefined;
    if (isVisit(verb)) {
      if (!error && (verb === 'suspend' || verb === 'resume')) thing.isSuspended = verb === 'suspend';
      if (!error && verb === 'restore') thing.data = data;
    } else if (error) thing.state = verb === 'create' && hidesId ? 'gone' : 'broken';
    else thing.state = verb === 'delete' ? 'gone' : 'ready';
    // An update that fails may have been applied all the same.
    if (verb === 'update' && (!error || this.world.random.chance(50))) thing.settings = settings;
    this.world.note(`cloud: ${thing.id} is ${thing.state}`);
  }
}
