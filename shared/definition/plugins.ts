import type { Place, TemplateFormat } from '../template/format.ts';
import type { ConstraintPlugin } from '../template/template.ts';
import type { Availability, FunctionPlugin } from './function-plugin.ts';
import { flawOf } from './plugin-shape.ts';
import type { ResourceType } from './resource-plugin.ts';
import { ResourceTypes, type TypeCatalog } from './type-catalog.ts';

/** The default export of a plugin module. */
export interface Plugin {
  readonly name: string;
  readonly functions?: readonly FunctionPlugin[];
  readonly constraints?: readonly ConstraintPlugin[];
  readonly resources?: readonly ResourceType[];
  readonly catalogs?: readonly TypeCatalog[];
  readonly formats?: readonly TemplateFormat[];
}

/** One version of one format. */
export interface Dialect {
  readonly format: string;
  readonly version: string;
}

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
  readonly constraints: ReadonlyMap<string, ConstraintPlugin>;
  readonly resources: ResourceTypes;
  readonly #plugins: readonly Plugin[];
  readonly #functions = new Map<string, ReadonlyMap<string, FunctionPlugin>>();

  constructor(plugins: readonly Plugin[]) {
    for (const plugin of plugins) {
      const flaw = flawOf(plugin);
      if (flaw) throw new Error(`The plugin "${plugin?.name}" cannot be used: ${flaw}`);
    }
    this.#plugins = plugins;
    this.formats = this.#index(
      'template format',
      (plugin) => plugin.formats,
      (format) => [format.name],
    );
    this.#index(
      'version key',
      (plugin) => plugin.formats,
      (format) => [format.versionKey],
    );
    this.constraints = this.#index(
      'constraint',
      (plugin) => plugin.constraints,
      ({ name }) => [name],
    );
    const listed = this.#index(
      'resource type',
      (plugin) => plugin.resources,
      ({ type }) => [type],
    );
    // The user's catalogs come before the built-in ones.
    this.resources = new ResourceTypes([
      listed,
      ...plugins.toReversed().flatMap(({ catalogs = [] }) => catalogs),
    ]);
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

  /** The functions of a dialect, by name. */
  functions(dialect: Dialect, place: Place): ReadonlyMap<string, FunctionPlugin> {
    const key = `${place} ${dialect.format} ${dialect.version}`;
    let table = this.#functions.get(key);
    if (!table) {
      const offered = (plugin: Plugin): FunctionPlugin[] | undefined =>
        plugin.functions?.filter((candidate) => isAvailable(candidate, dialect, place));
      table = this.#index('function', offered, ({ names }) => names);
      this.#functions.set(key, table);
    }
    return table;
  }

  /** The versions of a format in which a function can be called. */
  versionsWith(name: string, format: string, place: Place): string[] {
    const versions = this.format(format).versions.map(({ version }) => version);
    return versions.filter((version) => this.functions({ format, version }, place).has(name));
  }

  #index<T>(
    kind: string,
    offered: (plugin: Plugin) => readonly T[] | undefined,
    namesOf: (item: T) => readonly string[],
  ): Map<string, T> {
    const items = new Map<string, T>();
    const owners = new Map<string, string>();
    for (const plugin of this.#plugins) {
      for (const item of offered(plugin) ?? []) {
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
