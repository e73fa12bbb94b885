import type { Setup } from '../../check/submission.ts';
import type { CloudConnection, CloudPlugin } from '../../definition/cloud.ts';
import { guarded, type PluginRunner } from '../../definition/guarded-plugin.ts';
import { Plugins, type Naming, type Plugin } from '../../definition/plugins.ts';
import type { CloudLocation } from '../../template/format.ts';
import { mistake } from '../../values/diagnostics.ts';
import { DEFAULT_MAX_STACK_DEPTH } from '../../values/limits.ts';

/** What a user can set, on either host and for offline validation. */
export interface Settings {
  readonly plugins?: readonly Plugin[];
  /** @internal */
  readonly runPlugin?: PluginRunner;
  /** Levels of nested stacks below the top one. */
  readonly maxStackDepth?: number;
  /** These four are of the default cloud. */
  readonly region?: string;
  readonly account?: string;
  /** By project: the account of the role that its resources are made as. */
  readonly roleAccounts?: ReadonlyMap<string, string>;
  /** By region. One that is not listed has those that the cloud's plugin gives. */
  readonly availabilityZones?: ReadonlyMap<string, readonly string[]>;
}

/** What every engine has, whatever its user adds. */
export interface BuiltIns {
  readonly plugin: Plugin;
  readonly naming: Naming;
}

/** By cloud. */
export type Connections = ReadonlyMap<string, CloudConnection>;

/** Of a cloud that has no connection and no defaults. */
const NOWHERE = { region: '', account: '' };

export function locationIn(
  cloud: CloudPlugin,
  connection: CloudConnection | undefined,
  where?: string,
): CloudLocation {
  const { account, region: usual } = connection ?? cloud.defaults ?? NOWHERE;
  const region = where ?? usual;
  return { region, account, availabilityZones: connection?.zones?.(region) ?? cloud.zones?.(region) ?? [] };
}

/** Shared, so that a command and its engine share what they compile. */
const builtInsAlone = new WeakMap<BuiltIns, Plugins>();

function pluginsOf(builtIns: BuiltIns, own: readonly Plugin[]): Plugins {
  if (own.length > 0) return new Plugins([builtIns.plugin, ...own], builtIns.naming);
  const plugins = builtInsAlone.get(builtIns) ?? new Plugins([builtIns.plugin], builtIns.naming);
  builtInsAlone.set(builtIns, plugins);
  return plugins;
}

export function setupWith(
  builtIns: BuiltIns,
  settings: Settings = {},
  connections: Connections = new Map(),
): Setup {
  const own = settings.plugins?.map((plugin) => guarded(plugin, settings.runPlugin)) ?? [];
  return setupOf(pluginsOf(builtIns, own), settings, connections);
}

export function setupOf(
  plugins: Plugins,
  settings: Settings = {},
  connections: Connections = new Map(),
): Setup {
  const { defaultCloud } = plugins;
  const connection = connections.get(defaultCloud.name);
  const locate = (region: string): CloudLocation => {
    if (!/^[A-Za-z][\w-]{0,63}$/.test(region))
      throw mistake('bad-region', `${JSON.stringify(region)} is not the name of a region`);
    const found = locationIn(defaultCloud, connection, region);
    const chosen = settings.availabilityZones?.get(region);
    return {
      region,
      account: connection?.account ?? settings.account ?? found.account,
      availabilityZones: chosen ?? found.availabilityZones,
      hasChosenZones: chosen !== undefined,
    };
  };
  const others = [...plugins.clouds].filter(
    ([name, cloud]) => cloud !== defaultCloud && (cloud.defaults ?? connections.has(name)),
  );
  const clouds = new Map(others.map(([name, cloud]) => [name, locationIn(cloud, connections.get(name))]));
  const location = {
    ...locate(connection?.region ?? settings.region ?? locationIn(defaultCloud, undefined).region),
    ...(clouds.size > 0 && { clouds }),
  };
  return { plugins, maxDepth: settings.maxStackDepth ?? DEFAULT_MAX_STACK_DEPTH, location, locate };
}
