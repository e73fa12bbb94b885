// The engine and its API in one process, on a home folder that the process holds.
import { randomUUID } from 'node:crypto';
import { hostname, userInfo } from 'node:os';
import { withQueryEndpoint } from '../../lambdas/cloudformation/endpoint.ts';
import { isSignalPath } from '../../lambdas/heat/admission.ts';
import type { DirectApi } from '../../lambdas/heat/direct.ts';
import type { Engine } from '../../shared/assembly.ts';
import { systemClock, systemRandom } from '../../shared/store/system.ts';
import { inRegion, readConfig } from '../config/config.ts';
import { Activity } from './activity.ts';
import { cloudNames, cloudOptions, includesClouds, placesOf, simulating, type CloudList } from './clouds.ts';
import { diskFullMessage, DiskWatch, isDiskFull } from './disk-full.ts';
import { embeddedApi, isReading, ownApi } from './embedded-api.ts';
import { FolderInbox, INBOX_EVERY_MS } from './folder-inbox.ts';
import { openStorage } from './home-storage.ts';
import type { Holder, Home, HomeLock } from './home.ts';
import { inProcess } from './in-process.ts';
import type { LmdbTable } from './lmdb-table.ts';
import { LoopbackServer } from './loopback-server.ts';
import type { Exposure } from './public-server.ts';
import { repeat, SWEEP_EVERY_MS, Sweeper } from './sweeper.ts';
import { timeSliced } from './time-slices.ts';

const EXPIRE_EVERY_MS = 60 * 60_000;
const WARN_EVERY_MS = 10 * 60_000;
const HEAT_PORT = 8004;
const ANY_PORT = 0;
const PORTS_REMEMBERED = 4;

function userName(): string {
  try {
    return process.env['USER'] || userInfo().username;
  } catch {
    // A container may run under an ID that has no name.
    return String(process.getuid?.());
  }
}

export interface HostOptions {
  /** Whether it stays until it is told to stop. */
  readonly serves: boolean;
  readonly port?: number;
  /** The absolute path of a folder whose files are deployed. */
  readonly inbox?: string;
  /** Where other machines reach it. */
  readonly exposure?: Exposure;
  /** It serves Keystone's users there, and OpenStack's credentials are the service's own. */
  readonly keystone?: boolean;
  /** Every stack that it makes is simulated. With `--cloud aws`, it reads only templates from there. */
  readonly simulates?: boolean;
  /** The one that CloudFormation's API serves at the root. */
  readonly project?: string;
  /** The configuration file's absolute path. */
  readonly config?: string;
  readonly cloud?: CloudList;
  readonly osCloud?: string;
  readonly region?: string;
  readonly warn: (message: string) => void;
  /** Told of a fault that no caller is waiting to hear of. */
  readonly onError: (error: unknown) => void;
}

export interface EmbeddedHost {
  readonly holder: Holder;
  readonly call: DirectApi;
  /** Resolves the next time that the last running operation ends. */
  nextRest(): Promise<void>;
  /** Resolves once no step is running or ready to. */
  readonly idle: () => Promise<void>;
  /** Stays while operations make progress, and no longer. */
  untilStill(signal: AbortSignal): Promise<void>;
  /** Lets the steps in flight end and releases the home. Tells whether any operation is left unfinished. */
  stop(): Promise<{ unfinished: boolean }>;
}

/** Takes charge of `hold`, and releases it even if the start fails. */
export async function startHost(home: Home, lock: HomeLock, options: HostOptions): Promise<EmbeddedHost> {
  const closers: (() => unknown)[] = [() => lock.release()];
  const close = async (): Promise<void> => {
    const closer = closers.pop();
    try {
      await closer?.();
    } finally {
      // The home is released even if the disk is full.
      if (closer) await close();
    }
  };
  try {
    const { serves, config, simulates, project = 'default', warn } = options;
    const cloud = simulates ? undefined : options.cloud;
    const configured = readConfig(config);
    const connected = await cloudOptions(options, inRegion(configured, options.region));
    const access = simulates ? simulating(connected) : connected;
    const serviceUser = options.osCloud ?? configured.clouds?.['openstack']?.['cloud'];
    const keystone = options.keystone
      ? await (
          await import('./keystone.ts')
        ).joinKeystone(typeof serviceUser === 'string' ? serviceUser : undefined, warn)
      : undefined;
    const onFull = serves ? atMostEvery(WARN_EVERY_MS, () => warn(diskFullMessage(home.path))) : () => {};
    const onError = (error: unknown): void => (isDiskFull(error) ? onFull() : options.onError(error));
    // A stray promise would otherwise end this process. With plugins, their runner sees to that.
    if (!access.settings?.runPlugin) process.on('unhandledRejection', onError);
    closers.push(() => process.off('unhandledRejection', onError));
    const storage = await openStorage(home);
    const { table } = storage;
    closers.push(() => table.close());

    const id = randomUUID();
    const activity = new Activity(systemClock);
    const disk = new DiskWatch(() => table.makeSpareRoom(), onFull);
    const ports = { ...storage, clock: activity, random: systemRandom };
    const { engine, workflows } = inProcess({
      ...ports,
      ...access,
      process: id,
      actor: `${userName()}@${hostname()}`,
      delegations: keystone?.delegations,
      signalBase: () => outside?.url ?? url,
      invoke: (handler) => disk.withRoom(handler),
      // Steps that start together run the same code one after another, which suits the processor's caches.
      defer: setImmediate,
      giveWay: timeSliced(systemClock),
      onExecutionEnd: () => activity.noteProgress(),
    });
    const sweeper = new Sweeper(engine, { ...options, onError });
    let unfinished = false;
    closers.push(async () => {
      const isRunning = workflows.running().length > 0;
      // The message about the disk says what becomes of them.
      unfinished = isRunning && !disk.hasWaitingSteps;
      disk.stop();
      await workflows.stop();
      await table.flush();
      if (cloud && sweeper.hasRevivedAll && !isRunning) await home.remember({ workNeeds: undefined });
    });

    // First, since the owner's server can do with any port.
    const outside =
      options.exposure && (await (await import('./public-server.ts')).listenPublicly(options.exposure));
    closers.push(() => outside?.close());
    const token = await home.ensureToken();
    const server = new LoopbackServer(id, {
      token,
      isOpen: isSignalPath,
    });
    closers.push(() => server.close());
    const url: string = await listen(server, home, options);
    const workNeeds = cloud && cloudNames(cloud, (await home.habits()).workNeeds).join();
    await home.remember({ ...(serves && { config }), ...(workNeeds && { workNeeds }) });
    const sweep =
      keystone || (await mayCarryOn(home, { ...options, cloud }))
        ? () => sweeper.sweep()
        : () => Promise.resolve();
    const tasks = async (): Promise<void> => {
      await sweep();
      if (keystone) await engine.revokeSpentGrants().catch((error: unknown) => sweeper.report(error));
      // One stack's trouble must not lock the others away.
      await tidyIfDue(engine, table, home).catch(onError);
    };
    await tasks();
    closers.push(repeat(SWEEP_EVERY_MS, tasks, onError));

    const inbox = options.inbox && (await FolderInbox.open(engine, ports, options.inbox, warn));
    if (inbox) closers.push(repeat(INBOX_EVERY_MS, () => inbox.look(), onError));
    const holder = {
      url,
      publicUrl: outside?.url,
      process: id,
      pid: process.pid,
      serves,
      simulates,
      config,
      settings: JSON.stringify(configured),
      cloud,
      places: placesOf(access.clouds),
    };
    const announce = (): void => home.announce({ ...holder, waits: sweeper.waits });
    const parts = { engine, table, disk, home: home.path };
    outside?.serve(
      embeddedApi({
        ...parts,
        inbox: undefined,
        onError,
        strangers: { url: outside.url, authenticate: keystone?.authentication(engine, onError) },
      }),
    );
    // A short command prints the reply itself.
    const owners = { ...parts, inbox: options.inbox, onError: serves ? onError : () => {} };
    const sweeping =
      <Ask extends Pick<Request, 'method'>, Reply extends { readonly ok: boolean }>(
        api: (request: Ask) => Reply | Promise<Reply>,
      ) =>
      async (request: Ask): Promise<Reply> => {
        const reply = await api(request);
        // It may have been a cancel, which an operation needs no plugin to follow.
        if (sweeper.waits.length > 0 && reply.ok && !isReading(request))
          await sweep().then(announce).catch(onError);
        return reply;
      };
    server.serve(() =>
      sweeping(withQueryEndpoint(embeddedApi(owners), `/v1/${encodeURIComponent(project)}`)),
    );
    if (serves) await server.prepare();
    const own = sweeping(ownApi(owners));
    announce();
    return {
      holder,
      call: (request) => server.attend(own(request)),
      nextRest: () => workflows.nextRest(),
      idle: () => workflows.idle(),
      untilStill: (signal) => activity.untilStill(workflows, () => signal.aborted || disk.hasWaitingSteps),
      stop: () => close().then(() => ({ unfinished })),
    };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Carrying on a cloud's operations without its credentials would only fail them. */
async function mayCarryOn(home: Home, { cloud, warn }: HostOptions): Promise<boolean> {
  const { workNeeds = cloud } = await home.habits();
  if (includesClouds(cloud, workNeeds)) return true;
  const flag = `--cloud ${workNeeds}`;
  warn(`A run with ${flag} was cut short. Unfinished operations wait for the next command with ${flag}`);
  return false;
}

/** Signal URLs hold the port, so a home goes back to the one it had whenever that is free. */
async function listen(server: LoopbackServer, home: Home, options: HostOptions): Promise<string> {
  const { port: chosen, serves, warn } = options;
  const { ports } = await home.habits();
  const [usual] = ports;
  const fallbacks = [...ports, ...(serves ? [HEAT_PORT] : []), ANY_PORT];
  const { port, url } = await server.listen(chosen === undefined ? fallbacks : [chosen]);
  if (usual !== undefined && port !== usual && !options.exposure)
    warn(`This home was on port ${usual} before. Signal URLs that name that port will not reach this run`);
  const inOrder = chosen === undefined ? [...ports.slice(0, PORTS_REMEMBERED - 1), port] : [port, ...ports];
  await home.remember({ ports: [...new Set(inOrder)].slice(0, PORTS_REMEMBERED) });
  return url;
}

/** It reads the whole table, which is too much for every command. */
async function tidyIfDue(engine: Engine, table: LmdbTable, home: Home): Promise<void> {
  const now = systemClock.now();
  const { droppedExpiredAt = 0 } = await home.habits();
  if (Math.abs(now - droppedExpiredAt) < EXPIRE_EVERY_MS) return;
  while ((await engine.tidy()) > 0);
  await table.dropExpired(now / 1000);
  await home.remember({ droppedExpiredAt: now });
}

function atMostEvery(milliseconds: number, work: () => void): () => void {
  let dueAt = 0;
  return () => {
    if (Date.now() < dueAt) return;
    dueAt = Date.now() + milliseconds;
    work();
  };
}
