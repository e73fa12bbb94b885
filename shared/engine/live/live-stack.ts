// A definition joined to the resources that exist. Evaluation is synchronous, so whatever it finds missing
// is fetched, and it is run again.
import type { StackSpec, Tree } from '../../check/tree.ts';
import type { Reference } from '../../definition/evaluator.ts';
import { isNotLoaded, NotLoaded } from '../../definition/interruptions.ts';
import { attributeKey, type Datum, type NodeData } from '../../definition/node-data.ts';
import { isNested, type ResourceType } from '../../definition/resource-plugin.ts';
import { StackDefinition } from '../../definition/stack-definition.ts';
import type { Instance, ResourceRecord } from '../../state/resource.ts';
import type { StackRecord } from '../../state/stack.ts';
import { readRecords } from '../../store/checkpoints.ts';
import { OpenDefinition } from '../../store/definitions.ts';
import { inParallel } from '../../store/parallel.ts';
import type { StackData } from '../../store/stack-data.ts';
import { watchFiles, type Files } from '../../template/files.ts';
import type { StackIdentifier } from '../../template/format.ts';
import type { Value } from '../../values/values.ts';
import { Lookups } from '../lookups/lookups.ts';
import type { Host } from '../runtime/host.ts';
import { simulated } from '../runtime/simulated.ts';
import { attributeNames, readAttribute } from './attributes.ts';

export interface LiveParts {
  readonly identifier: StackIdentifier;
  readonly depth: number;
  readonly spec: StackSpec;
  readonly files: Files;
  /** Absent for a stack that does not exist yet. */
  readonly data?: StackData;
  readonly rootId?: string;
  /** In place of the stored ones. */
  readonly records?: Map<string, ResourceRecord>;
}

/** How functions read one resource. */
export interface ResourceReader extends Partial<Pick<NodeData, 'action' | 'status' | 'referenceId'>> {
  readonly attributeNames: readonly string[];
  /** Whether a path can change what an attribute means. If not, the attribute is read whole, once. */
  readonly followsPaths: boolean;
  /** `undefined` if it is not known yet. */
  read(attribute: string, path: readonly Value[]): Promise<Datum | undefined>;
}

interface Offered {
  readonly offer: ResourceReader;
  readonly attributes: Map<string, Datum>;
  readonly asked: Set<string>;
}

function keyFor({ offer }: Offered, attribute: string, path: readonly Value[]): string {
  return offer.followsPaths ? attributeKey(attribute, path) : attribute;
}

/** Reads each record once, so it serves one request or one invocation. */
export class LiveStack {
  readonly definition: StackDefinition;
  readonly tree: Tree;
  readonly depth: number;
  readonly data: StackData | undefined;
  readonly rootId: string | undefined;
  readonly lookups: Lookups;
  readonly #records = new Map<string, Promise<ResourceRecord | undefined>>();
  #everyRecord: Promise<Map<string, ResourceRecord>> | undefined;
  readonly #children = new Map<string, Promise<StoredStack | undefined>>();
  readonly #offered = new Map<string, Offered>();

  constructor(
    readonly host: Host,
    { identifier, depth, spec, files, data, rootId, records }: LiveParts,
  ) {
    this.depth = depth;
    this.data = data;
    this.rootId = rootId;
    this.#everyRecord = records && Promise.resolve(records);
    this.tree = { ...host.setup, files, cache: host.compiled };
    this.lookups = new Lookups(host, { identifier, spec });
    this.definition = new StackDefinition({
      ...spec,
      identifier,
      files,
      plugins: host.setup.plugins,
      lookUp: (lookup) => this.lookups.answer(lookup),
      onMissingAttribute: (resource, attribute, path) => {
        const offered = this.#offered.get(resource);
        if (offered && !offered.asked.has(keyFor(offered, attribute, path)))
          throw new NotLoaded(() => this.#fetch(resource, attribute, path));
      },
    });
  }

  async resolve<T>(work: () => T | Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await work();
      } catch (error) {
        if (!isNotLoaded(error)) throw error;
        await error.load();
      }
    }
  }

  /** The plugin that acts for an instance in this stack. */
  pluginOf(instance: Instance): ResourceType {
    const plugin = this.host.pluginOf(instance);
    // Format 1 has simulated stacks with real resources, of types that named no cloud.
    const isSimulated = instance.simulated ?? (plugin.needsCloud && this.definition.location.simulated);
    return isSimulated && !isNested(plugin) ? simulated(plugin) : plugin;
  }

  async record(name: string): Promise<ResourceRecord | undefined> {
    if (this.#everyRecord || !this.data) return (await this.records()).get(name);
    let record = this.#records.get(name);
    if (!record) this.#records.set(name, (record = this.data.resource(name)));
    return record;
  }

  async instance(name: string): Promise<Instance | undefined> {
    return (await this.record(name))?.current;
  }

  records(): Promise<Map<string, ResourceRecord>> {
    const load = async () => new Map((await this.readRecords()).map((record) => [record.name, record]));
    return (this.#everyRecord ??= load());
  }

  protected async readRecords(): Promise<ResourceRecord[]> {
    return (await this.data?.resources()) ?? [];
  }

  /** The nested stack of an instance, once it has been made. */
  async child({ nested, physicalId }: Instance): Promise<StoredStack | undefined> {
    if (!nested || physicalId === undefined) return undefined;
    let child = this.#children.get(physicalId);
    if (!child) {
      child = this.host.store.stack(physicalId).then((stack) => stack && StoredStack.open(this.host, stack));
      this.#children.set(physicalId, child);
    }
    return child;
  }

  /** For when the nested stack has changed since it was read, or is done with. */
  forgetChild({ physicalId = '' }: Instance): void {
    this.#children.delete(physicalId);
  }

  offer(name: string, offer: ResourceReader): void {
    const { action = 'INIT', status = 'COMPLETE', referenceId, attributeNames } = offer;
    const attributes = new Map<string, Datum>();
    this.#offered.set(name, { offer, attributes, asked: new Set() });
    this.definition.setResourceData({ name, action, status, referenceId, attributeNames, attributes });
  }

  offered(name: string): ResourceReader | undefined {
    return this.#offered.get(name)?.offer;
  }

  /** Lets functions read a resource as it is now. One that does not exist has null attributes, and as in Heat goes by its name. */
  async provide(name: string): Promise<void> {
    const instance = await this.instance(name);
    if (this.#offered.has(name)) return;
    this.offer(name, {
      action: instance?.action,
      status: instance?.status,
      referenceId: instance?.referenceId ?? { value: instance?.physicalId ?? name },
      attributeNames: attributeNames(this.host, instance),
      followsPaths: instance?.nested !== undefined,
      read: (attribute, path) => readAttribute(this, name, attribute, path),
    });
  }

  async provideAll(references: readonly Reference[]): Promise<void> {
    const names = new Set(references.map(({ resource }) => resource));
    await inParallel(names, (name) => this.provide(name));
    await this.prefetch(references);
  }

  /** Fetches declared attributes together, or an expression that reads a thousand would be run as often. */
  async prefetch(references: readonly Reference[]): Promise<void> {
    const fetch = async ({ resource, attribute, path = [] }: Reference): Promise<void> => {
      if (attribute !== undefined) await this.#fetch(resource, attribute, path);
    };
    await inParallel(references, fetch);
  }

  async #fetch(resource: string, attribute: string, path: readonly Value[]): Promise<void> {
    const offered = this.#offered.get(resource);
    if (!offered) return;
    const { offer, attributes, asked } = offered;
    const key = keyFor(offered, attribute, path);
    if (asked.has(key)) return;
    const datum = await offer.read(attribute, offer.followsPaths ? path : []);
    if (datum) attributes.set(key, datum);
    asked.add(key);
  }
}

/** A stack with its stored definition. */
export class StoredStack extends LiveStack {
  declare readonly data: StackData;

  /** Every file that is asked for is noted in `seen`. */
  static async open(host: Host, stack: StackRecord, seen?: Map<string, string | null>): Promise<StoredStack> {
    const data = await host.store.dataOf(stack);
    const stored = await OpenDefinition.load(data.blobs, stack.definition);
    return new StoredStack(host, stack, stored, data, seen ? watchFiles(stored.files, seen) : stored.files);
  }

  private constructor(
    host: Host,
    readonly stack: StackRecord,
    readonly stored: OpenDefinition,
    data: StackData,
    files: Files,
  ) {
    const { project, name, id, depth, rootId } = stack;
    super(host.as(stack.role), {
      identifier: { project, name, id },
      depth,
      spec: stored.spec,
      files,
      data,
      rootId,
    });
  }

  protected override readRecords(): Promise<ResourceRecord[]> {
    return readRecords(this.data, this.stack.operation);
  }

  /** The resources that it is meant to have, in the template's order. */
  async wantedNames(): Promise<string[]> {
    if (this.stack.vacant || this.stack.action === 'DELETE') return [];
    await this.stored.loadTemplate();
    return this.resolve(() => this.definition.enabledResourceNames());
  }
}
