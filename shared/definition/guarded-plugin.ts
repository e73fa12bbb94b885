// Stands between the engine and a user's plugin, so that what a method throws or returns harms only what it was asked about.
import { isTemplateError, messageOf } from '../values/diagnostics.ts';
import { flagOf } from '../values/thrown.ts';
import type { CloudLookup, CloudPlugin } from './cloud.ts';
import { isNotKnownYet, isNotLoaded } from './interruptions.ts';
import { ownArgument } from './plugin-arguments.ts';
import {
  asked,
  awaited,
  CLOUD,
  CONNECTION,
  EXTENSION,
  FORMAT,
  FUNCTION,
  LOOKUP,
  NESTED_TYPE,
  POLICY,
  TRANSFORM,
  TYPE,
  type Method,
  type Methods,
} from './plugin-methods.ts';
import { failureWith, isThenable, READERS, salvage, type Reader } from './plugin-returns.ts';
import { flawOf, flawOfType } from './plugin-shape.ts';
import type { Plugin } from './plugins.ts';
import { isNested, type PropertySchema, type ResourceType } from './resource-plugin.ts';
import type { TypeCatalog } from './type-catalog.ts';

/** Makes one call into a plugin, which `who` names. A host uses it to know whose code is running. */
export type PluginRunner = (who: string, call: () => unknown) => unknown;

/** The engine tests an error with `instanceof` and `in`, which a proxy can make throw. */
function testable(error: unknown): unknown {
  try {
    isTemplateError(error);
    return error;
  } catch {
    return new Error(messageOf(error));
  }
}

/** Inherited members too, since it may be an instance of a class. Each getter is read once. */
function copyOf(item: object): Record<string, unknown> {
  const copy = new Map<string, unknown>();
  for (let at: object | null = item; at && at !== Object.prototype; at = Reflect.getPrototypeOf(at))
    for (const name of Object.getOwnPropertyNames(at)) copy.set(name, Reflect.get(item, name));
  copy.delete('constructor');
  return Object.fromEntries(copy);
}

class Guard {
  readonly #types = new WeakMap<object, ResourceType>();
  readonly #schemas = new WeakMap<object, PropertySchema>();

  constructor(
    private readonly plugin: string,
    private readonly run: PluginRunner,
  ) {}

  item<Item extends object>(item: Item, subject: string, methods: Methods): Item {
    const members = Object.entries(copyOf(item));
    return Object.fromEntries(
      members.map(([name, member]) => [name, this.#member(item, name, member, subject, methods)]),
    ) as Item;
  }

  /** For an object with state of its own: a member is read only when it is used, and afresh each time. */
  #live<Item extends object>(item: Item, subject: string, methods: Methods): Item {
    const get = (_: Item, name: string | symbol): unknown =>
      this.#member(item, String(name), Reflect.get(item, name), subject, methods);
    return new Proxy({} as Item, { get });
  }

  #member(item: object, name: string, member: unknown, subject: string, methods: Methods): unknown {
    if (typeof member !== 'function') return member;
    const method = Object.hasOwn(methods, name) ? methods[name] : undefined;
    const call = (...args: unknown[]): unknown => Reflect.apply(member, item, args);
    return method ? this.method(`${name} of ${subject}`, method, call) : call;
  }

  method(
    name: string,
    { read, isAsync, isOpaque, takesAccess, blame }: Method,
    call: (...args: unknown[]) => unknown,
  ): typeof call {
    const who = `The plugin "${this.plugin}", in ${name},`;
    const checked = (result: unknown): unknown => {
      try {
        if (isThenable(result) && read !== READERS.nothing && read !== READERS.anything)
          throw new Error('it must not be a promise');
        return read(result);
      } catch (thrown) {
        const error = testable(thrown);
        // A generator runs only now.
        if (isNotKnownYet(error) || isNotLoaded(error)) throw error;
        throw failureWith(`${who} returned what cannot be used: ${messageOf(error)}`, salvage(result));
      }
    };
    const rethrow = (thrown: unknown): never => {
      throw testable(thrown);
    };
    return (...args) => {
      try {
        if (isOpaque) return (this.run(who, () => [call(...args)]) as unknown[])[0];
        return this.run(who, () => {
          const result = call(...(takesAccess ? args : args.map(ownArgument)));
          return isAsync && isThenable(result)
            ? Promise.resolve(result).then(checked, rethrow)
            : checked(result);
        });
      } catch (thrown) {
        const error = testable(thrown);
        if (!blame || isNotKnownYet(error) || isNotLoaded(error) || isTemplateError(error)) throw error;
        const message = messageOf(error);
        return blame(message.startsWith(who) ? message : `${who} failed: ${message}`, args[0]);
      }
    };
  }

  type(type: ResourceType): ResourceType {
    let guarded = this.#types.get(type);
    if (!guarded) {
      const own = this.item(type, type.type, isNested(type) ? NESTED_TYPE : TYPE);
      this.#types.set(type, (guarded = { ...own, properties: this.#properties(own.properties, own.type) }));
    }
    return guarded;
  }

  catalog(catalog: TypeCatalog): TypeCatalog {
    const type: Reader = (found) => {
      if (!found) return undefined;
      const flaw = flawOfType(found);
      if (flaw) throw new Error(`it ${flaw}`);
      return this.type(found as ResourceType);
    };
    return this.item(catalog, 'its catalog', {
      keys: asked((keys) => READERS.names(keys) ?? []),
      get: asked(type),
    });
  }

  cloud(cloud: CloudPlugin): CloudPlugin {
    const subject = `the cloud ${cloud.name}`;
    const lag: Reader = (given) =>
      given ? this.#live(READERS.object(given), subject, { patienceWith: { read: Number } }) : undefined;
    const connection: Reader = (given) =>
      this.#live(READERS.object(given), subject, {
        ...CONNECTION,
        lag: asked(lag),
        assume: asked(connection),
      });
    const lookup = (one: CloudLookup): CloudLookup => {
      const live = this.#live(one, `a lookup of ${subject}`, LOOKUP);
      const { noun, isPinned, isFixed, isSecret } = live;
      return { noun, isPinned, isFixed, isSecret, read: (...args) => live.read(...args) };
    };
    const { lookups, exports, ...own } = this.item(cloud, subject, {
      ...CLOUD,
      connect: awaited(connection),
    });
    return {
      ...own,
      lookups: Object.fromEntries(
        Object.entries(lookups ?? {}).map(([kind, one]) => [kind, one && lookup(one)]),
      ),
      exports: exports && lookup(exports),
    };
  }

  constraint<Item extends { readonly name: string }>(constraint: Item): Item {
    const check: Method = { read: READERS.text };
    const checker: Reader = (given) =>
      typeof given === 'function'
        ? this.method(`the check of ${constraint.name}`, check, (value) =>
            Reflect.apply(given, undefined, [value]),
          )
        : undefined;
    return this.item(constraint, constraint.name, { check, checkerFor: asked(checker) });
  }

  #properties(
    schemas: Readonly<Record<string, PropertySchema>>,
    type: string,
  ): Record<string, PropertySchema> {
    return Object.fromEntries(Object.entries(schemas).map(([name, one]) => [name, this.#schema(one, type)]));
  }

  /** A schema may contain itself. */
  #schema(schema: PropertySchema, type: string): PropertySchema {
    const known = this.#schemas.get(schema);
    if (known) return known;
    const own = this.item(schema, `a property of ${type}`, {
      convert: { read: READERS.value },
      isSame: asked(READERS.truth),
    });
    this.#schemas.set(schema, own);
    return Object.assign(
      own,
      own.schema && { schema: this.#properties(own.schema, type) },
      own.items && { items: this.#schema(own.items, type) },
    );
  }
}

export function guarded(plugin: Plugin, run: PluginRunner = (_who, call) => call()): Plugin {
  try {
    const flaw = flawOf(plugin);
    if (flaw) throw new Error(flaw);
    const { name, functions, constraints, resources, catalogs, formats, clouds, extensions, files } = plugin;
    const guard = new Guard(name, run);
    return {
      name,
      functions: functions?.map((one) => guard.item(one, one.names.join(', '), FUNCTION)),
      constraints: constraints?.map((one) => guard.constraint(one)),
      resources: resources?.map((one) => guard.type(one)),
      catalogs: catalogs?.map((one) => guard.catalog(one)),
      formats: formats?.map((one) => guard.item(one, `the format ${one.name}`, FORMAT)),
      transforms: plugin.transforms?.map((one) => guard.item(one, 'its transform', TRANSFORM)),
      clouds: clouds?.map((one) => guard.cloud(one)),
      extensions: extensions?.map((one) => guard.item(one, 'its extension', EXTENSION)),
      policies: plugin.policies?.map((one) => guard.item(one, `the policy ${one.name}`, POLICY)),
      files: files?.map((one) => guard.item(one, one.name, TYPE)),
    };
  } catch (error) {
    throw new Error(`The plugin "${String(flagOf(plugin, 'name'))}" cannot be used: ${messageOf(error)}`);
  }
}
