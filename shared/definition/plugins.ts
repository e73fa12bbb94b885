import type { Place, StackIdentifier, TemplateFormat } from '../template/format.ts';
import type { ConstraintPlugin } from '../template/template.ts';
import type { Unknown } from '../values/values.ts';
import type { CloudLookup, CloudPlugin } from './cloud.ts';
import type { Extension } from './extension.ts';
import type { Availability, FunctionPlugin } from './function-plugin.ts';
import type { Lookup } from './lookups.ts';
import { flawOf } from './plugin-shape.ts';
import type { PolicyPlugin } from './policy.ts';
import type { ResourceType, TypeSchema } from './resource-plugin.ts';
import type { Transform } from './transform.ts';
import { ResourceTypes, type TypeCatalog } from './type-catalog.ts';

/** The default export of a plugin module. */
export interface Plugin {
  readonly name: string;
  readonly functions?: readonly FunctionPlugin[];
  readonly constraints?: readonly ConstraintPlugin[];
  readonly resources?: readonly ResourceType[];
  readonly catalogs?: readonly TypeCatalog[];
  readonly formats?: readonly TemplateFormat[];
  readonly transforms?: readonly Transform[];
  readonly clouds?: readonly CloudPlugin[];
  readonly extensions?: readonly Extension[];
  readonly files?: readonly PluginFile[];
  readonly policies?: readonly PolicyPlugin[];
}

/** A template or an environment that needs no sending. A provider template can bring checks for its resources. */
export interface PluginFile extends Pick<TypeSchema, 'validate' | 'replaces'> {
  readonly name: string;
  readonly text: string;
}

/** What templates and clients call the things that the engine itself makes. */
export interface Naming {
  /** The type in the events of a stack itself. */
  readonly stackType: string;
  /** What a reference to a nested stack gives. */
  stackReference(stack: StackIdentifier): string | Unknown;
  /** The inverse; `undefined` for other text. */
  stackIdIn(text: string): string | undefined;
  /** In a stack's own URL, it stands where a signal URL has its resource. */
  readonly stackUrlSegment: string;
  /** The output of a provider template that stands in for its resource's reference. */
  readonly referenceOutput: string;
  /** Of the templates that groups make. */
  readonly generated: Dialect;
}

const CONTEXT_MEMBERS =
  'name stack properties marks metadata physicalId state now signalUrl isHostReachable owner random sibling collection token progress isRepeat startedAt snapshot replacedStates previous child reveal'.split(
    ' ',
  );

/** One version of one format. */
export interface Dialect {
  readonly format: string;
  readonly version: string;
}

type Offers = { [Key in Exclude<keyof Plugin, 'name'>]: NonNullable<Plugin[Key]>[number] };

function availability(plugin: FunctionPlugin, place: Place): readonly Availability[] | undefined {
  if (place === 'value') return plugin.formats;
  return plugin.conditionFormats ?? ('dependencies' in plugin ? [] : plugin.formats);
}

function isAvailable(plugin: FunctionPlugin, { format, version }: Dialect, place: Place): boolean {
  const covers = ({ format: name, since = '', until }: Availability): boolean =>
    name === format && since <= version && (until === undefined || version < until);
  return availability(plugin, place)?.some(covers) ?? true;
}

/** Everything that plugins offer, built-in ones included. Two claims to one name are an error. */
export class Plugins {
  readonly formats: ReadonlyMap<string, TemplateFormat>;
  /** By format. */
  readonly transforms: ReadonlyMap<string, Transform>;
  readonly constraints: ReadonlyMap<string, ConstraintPlugin>;
  readonly resources: ResourceTypes;
  readonly clouds: ReadonlyMap<string, CloudPlugin>;
  /** The first: that of `stack.location`, and of a type whose `needsCloud` is `true`. */
  readonly defaultCloud: CloudPlugin;
  readonly extensions: readonly Extension[];
  readonly files: ReadonlyMap<string, PluginFile>;
  readonly policies: ReadonlyMap<string, PolicyPlugin>;
  readonly #lookups: ReadonlyMap<string, CloudPlugin>;
  readonly #plugins: readonly Plugin[];
  readonly #functionNames: ReadonlySet<string>;
  readonly #functions = new Map<string, ReadonlyMap<string, FunctionPlugin>>();

  constructor(
    plugins: readonly Plugin[],
    readonly naming: Naming,
  ) {
    // The first is the built-in one, which the compiler has checked.
    for (const plugin of plugins.slice(1)) {
      const flaw = flawOf(plugin);
      if (flaw) throw new Error(`The plugin "${plugin?.name}" cannot be used: ${flaw}`);
    }
    this.#plugins = plugins;
    this.#functionNames = new Set(
      plugins.flatMap(({ functions = [] }) => functions.flatMap(({ names }) => names)),
    );
    this.formats = this.#index('template format', 'formats', (format) => [format.name]);
    this.#index('version key', 'formats', (format) => [format.versionKey]);
    this.transforms = this.#index('transform of the format', 'transforms', ({ format }) => [format]);
    this.constraints = this.#index('constraint', 'constraints', ({ name }) => [name]);
    this.clouds = this.#index('cloud', 'clouds', ({ name }) => [name]);
    this.#lookups = this.#index('kind of lookup', 'clouds', ({ lookups = {} }) => Object.keys(lookups));
    const taken = CONTEXT_MEMBERS.find((name) => this.clouds.has(name));
    if (taken)
      throw new Error(`A cloud cannot be called "${taken}": a resource's context has that member already`);
    const [first] = this.clouds.values();
    if (!first) throw new Error('No plugin provides a cloud');
    this.defaultCloud = first;
    this.extensions = plugins.flatMap(({ extensions = [] }) => extensions);
    this.files = this.#index('file', 'files', ({ name }) => [name]);
    this.policies = this.#index('policy', 'policies', ({ name }) => [name]);
    const listed = this.#index('resource type', 'resources', ({ type }) => [type]);
    // The user's catalogs come before the built-in ones.
    this.resources = new ResourceTypes([
      listed,
      ...plugins.toReversed().flatMap(({ catalogs = [] }) => catalogs),
    ]);
    // Two claims to a function's name are found now, and not by the first template of that version.
    if (plugins.length === 1) return;
    for (const { name: format, versions } of this.formats.values()) {
      for (const { version } of versions) {
        this.functions({ format, version }, 'value');
        this.functions({ format, version }, 'condition');
      }
    }
  }

  format(name: string): TemplateFormat {
    const format = this.formats.get(name);
    if (!format) throw new Error(`No plugin provides the template format "${name}"`);
    return format;
  }

  /** The name of the cloud that a type needs, if any. */
  cloudOf({ needsCloud }: TypeSchema): string | undefined {
    return needsCloud === true ? this.defaultCloud.name : needsCloud || undefined;
  }

  /** `undefined` for a kind that the engine answers itself. */
  lookup({ kind }: Lookup): (CloudLookup & { cloud: CloudPlugin }) | undefined {
    const cloud = this.#lookups.get(kind);
    const found = cloud?.lookups?.[kind];
    if (!cloud || !found) return undefined;
    const { noun, isPinned, isFixed, isSecret } = found;
    return { cloud, noun, isPinned, isFixed, isSecret, read: (lookup, access) => found.read(lookup, access) };
  }

  /** Whether a template of this dialect can have lookups. */
  looksUp(dialect: Dialect): boolean {
    return [...this.functions(dialect, 'value').values()].some(({ looksUp }) => looksUp);
  }

  /** The functions of a dialect, by name. */
  functions(dialect: Dialect, place: Place): ReadonlyMap<string, FunctionPlugin> {
    const key = `${place} ${dialect.format} ${dialect.version}`;
    let table = this.#functions.get(key);
    if (!table) {
      table = this.#index('function', 'functions', (one) =>
        isAvailable(one, dialect, place) ? one.names : [],
      );
      this.#functions.set(key, table);
    }
    return table;
  }

  /** The versions of a format in which a function can be called. */
  versionsWith(name: string, format: string, place: Place): string[] {
    if (!this.#functionNames.has(name)) return [];
    const versions = this.format(format).versions.map(({ version }) => version);
    return versions.filter((version) => this.functions({ format, version }, place).has(name));
  }

  #index<Key extends keyof Offers>(
    kind: string,
    key: Key,
    namesOf: (item: Offers[Key]) => readonly string[],
  ): Map<string, Offers[Key]> {
    const items = new Map<string, Offers[Key]>();
    const owners = new Map<string, string>();
    for (const plugin of this.#plugins) {
      for (const item of (plugin[key] ?? []) as readonly Offers[Key][]) {
        for (const name of namesOf(item)) {
          const owner = owners.get(name);
          if (owner !== undefined) {
            throw new Error(`The plugins "${owner}" and "${plugin.name}" both claim the ${kind} "${name}"`);
          }
          owners.set(name, plugin.name);
          items.set(name, item);
        }
      }
    }
    return items;
  }
}
