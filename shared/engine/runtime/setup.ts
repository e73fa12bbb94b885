import { guarded, type PluginRunner } from '../../definition/guarded-plugin.ts';
import type { Plugin } from '../../definition/plugins.ts';
import type { Setup } from '../../check/submission.ts';
import { mistake } from '../../values/diagnostics.ts';
import type { Location } from '../../template/format.ts';
import { DEFAULT_MAX_STACK_DEPTH } from '../../values/limits.ts';
import { withBuiltIns } from '../../builtins/index.ts';

/** What a user can set, on either host and for offline validation. */
export interface Settings {
  readonly plugins?: readonly Plugin[];
  /** @internal */
  readonly runPlugin?: PluginRunner;
  /** Levels of nested stacks below the top one. */
  readonly maxStackDepth?: number;
  readonly region?: string;
  readonly account?: string;
  /** By project: the account of the role that its resources are made as. */
  readonly roleAccounts?: ReadonlyMap<string, string>;
  /** By region. One that is not listed has its name followed by a, b and c. */
  readonly availabilityZones?: ReadonlyMap<string, readonly string[]>;
}

const DEFAULT_REGION = 'us-east-1';
const NO_ACCOUNT = '000000000000';

export function setupFrom(settings: Settings = {}): Setup {
  const plugins = settings.plugins?.map((plugin) => guarded(plugin, settings.runPlugin));
  const { maxStackDepth = DEFAULT_MAX_STACK_DEPTH, region = DEFAULT_REGION, account = NO_ACCOUNT } = settings;
  const locate = (name: string): Location => {
    if (!/^[A-Za-z][\w-]{0,63}$/.test(name))
      throw mistake('bad-region', `${JSON.stringify(name)} is not the name of a region`);
    const zones = settings.availabilityZones?.get(name) ?? ['a', 'b', 'c'].map((letter) => name + letter);
    return { region: name, account, availabilityZones: zones };
  };
  return { plugins: withBuiltIns(plugins), maxDepth: maxStackDepth, location: locate(region), locate };
}
