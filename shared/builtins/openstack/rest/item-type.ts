// A type that is one item of a REST collection, described as data.
import { declared, fromJs, type Json, type ResourceContext } from '../../../plugin.ts';
import { attributesFrom, stored } from '../../common/types/actions.ts';
import type { Call } from '../client/client.ts';
import { affected, valueOf, valuesOf } from './attributes.ts';
import { baseType, type OpenStackType, type TypeFacts } from './base-type.ts';
import { compare } from './drift.ts';
import { cleared, encode, encodeWith, isArray, plain } from './fields.ts';
import { existing, forget, post, put, remove, type Data, type Item } from './items.ts';
import { action, changed, once, Wait, type Action, type Job } from './job.ts';
import type { Kind } from './kinds.ts';
import { encodeFor } from './known-ids.ts';
import { removeAndWait, settled, type Lifecycle } from './lifecycle.ts';
import { generatedName, itemsWith, makeMarked, makeUnmarked, markText, removeTwins } from './marks.ts';
import { madeUpId } from './same-names.ts';

export interface ItemType<P = Data> extends TypeFacts {
  readonly kind: Kind;
  /** For an item that lies under another: the property that names that, and the path that its ID gives. */
  readonly under?: { readonly property: string; readonly path: (id: string) => string };
  /**
   * The member that takes the mark of an item with a name of the user's: text, or `tags`. If it is a
   * property too, the mark is erased once the ID is stored. For an item with none, the members that tell it apart,
   * or a way to list the items that are just like it.
   */
  readonly mark: string | readonly string[] | ((members: Data, job: Job<P>) => Promise<Item[]>);
  /** For an item with no mark: whether it is the one asked for, where those members do not settle that. */
  isTheSame?(members: Data, item: Item): boolean;
  /** Of a name that is made for it. */
  readonly longestName?: number;
  readonly lifecycle?: Lifecycle;
  readonly updateMethod?: 'PATCH';
  /** Last changes to the members that a create or an update sends. An update has `job.previous`. */
  body?(members: Data, job: Job<P>): Data | Promise<Data>;
  /** In place of the usual requests. */
  post?(members: Data, job: Job<P>): Promise<Item>;
  put?(members: Data, job: Job<P>, item: Item): Promise<void>;
  /** What the item's own members cannot do. It follows a create and an update, and may be repeated. */
  finish?(job: Job<P>, item: Item): Promise<void>;
  /** Comes before the delete, and may be repeated. It may give that request's options. */
  beforeDelete?(job: Job<P>): Promise<Call | void>;
  /** Takes over what `finish` would have made. */
  adopted?(job: Job<P>): Promise<void>;
  /** The members that a check compares with the properties, if the item has them in another form. */
  compared?(item: Item): Item;
  /** Adds to `job.drift` what a comparison of the members cannot show. */
  inspect?(job: Job<P>, item: Item): Promise<void> | void;
  /** Sees what an action throws, and may throw something that says more. */
  onError?(error: unknown, job: Job<P>): Promise<void>;
  /** The members that the service would add, for a simulated stack. */
  madeUp?(item: Item): Data;
}

class ItemActions<P> {
  constructor(private readonly facts: ItemType<P>) {}

  async create(job: Job<P>): Promise<void> {
    const kind = await this.#kindFor(job);
    const isNew = job.id === '';
    const made = isNew ? await this.#make(job, kind) : undefined;
    job.id = made?.id ?? job.id;
    forget(job.cloud, kind);
    // Only the mark would find it after a crash, so that stays until the ID is stored.
    if (isNew && job.notes['erase']) throw new Wait(undefined, this.facts.lifecycle ? 1 : 0);
    const item = await this.#settled(job, kind, made);
    if (job.notes['erase']) {
      await this.#put(job, kind, job.notes['erase'] as Data, item);
      job.notes['erase'] = undefined;
      return this.#finish(job, kind, await this.#settled(job, kind));
    }
    await this.#finish(job, kind, item);
  }

  async update(job: Job<P>): Promise<void> {
    const { properties } = this.facts;
    const kind = await this.#kindFor(job);
    const names = Object.keys(properties).filter((name) => changed(job, name as keyof P));
    await once(job, 'updated', async () => {
      const item = await existing(job.cloud, kind, job.id);
      const wanted = this.#named(job);
      const open = names.filter((name) => properties[name]?.update === 'in-place');
      const members = await this.#body(job, {
        ...cleared(
          properties,
          open.filter((name) => wanted[name] === undefined),
        ),
        ...(await encodeFor(job, properties, Object.fromEntries(open.map((name) => [name, wanted[name]])))),
      });
      await this.#put(job, kind, members, item);
    });
    forget(job.cloud, kind);
    await this.#finish(job, kind, await this.#settled(job, kind), names);
  }

  async delete(job: Job<P>): Promise<void> {
    const { lifecycle } = this.facts;
    const kind = await this.#kindFor(job);
    const call = job.notes[`deleting ${job.id}`] ? undefined : await this.facts.beforeDelete?.(job);
    await once(job, 'twins', () => removeTwins(job, kind));
    if (lifecycle) await removeAndWait(job, kind, job.id, lifecycle, call ?? undefined);
    else await remove(job.cloud, kind, job.id, call ?? undefined);
    forget(job.cloud, kind);
  }

  async adopt(job: Job<P>): Promise<void> {
    await this.#look(job);
    await this.facts.adopted?.(job);
  }

  async #look(job: Job<P>): Promise<Item> {
    const item = await this.#settled(job, await this.#kindFor(job));
    await this.#report(job, item);
    return item;
  }

  async read(job: Job<P>): Promise<void> {
    const item = await this.#look(job);
    await compare(job, this.facts.properties, this.facts.compared?.(item) ?? item);
    await this.facts.inspect?.(job, item);
  }

  /** Under the item that it was made under, whatever that one's name has come to mean. */
  kindAt(state: Json | undefined): Kind {
    const { kind, under } = this.facts;
    return under
      ? { ...kind, path: under.path(encodeURIComponent(stored<{ parent: string }>(state).parent ?? '')) }
      : kind;
  }

  async #kindFor(job: Job<P>): Promise<Kind> {
    const { under, properties } = this.facts;
    if (under && job.state['parent'] === undefined) {
      const { property } = under;
      const field = { ...properties[property], type: 'string', field: 'parent' } as const;
      const { parent } = await encode(job.cloud, { [property]: field }, job.wanted as Data);
      // With external_id, a template need not give any property.
      if (parent === undefined)
        throw new Error(`It needs ${property}, which the ${this.facts.kind.noun} is looked for in`);
      job.state['parent'] = parent;
    }
    return this.kindAt(job.state as Json);
  }

  /** The properties, with a name made for an item that is given none. */
  #named(job: Job<P>): Data {
    const wanted = job.wanted as Data;
    if (!this.facts.properties['name'] || wanted['name'] !== undefined) return wanted;
    return { ...wanted, name: generatedName(job, this.facts.longestName) };
  }

  async #body(job: Job<P>, members: Data): Promise<Data> {
    return (await this.facts.body?.(members, job)) ?? members;
  }

  async #make(job: Job<P>, kind: Kind): Promise<Item> {
    const { properties, mark: field } = this.facts;
    const members = await this.#body(job, await encodeFor(job, properties, this.#named(job)));
    const send = (body: Data) => (): Promise<Item> =>
      this.facts.post?.(body, job) ?? post(job.cloud, kind, body);
    if (typeof field === 'function') return makeUnmarked(job, () => field(members, job), send(members));
    const name = typeof members['name'] === 'string' ? members['name'] : undefined;
    if (name === generatedName(job, this.facts.longestName))
      return makeMarked(job, kind, { field: 'name', value: name, name }, send(members));
    if (typeof field !== 'string') {
      const telling = Object.fromEntries(
        field.flatMap((key) => (members[key] === undefined ? [] : [[key, members[key]]])),
      );
      const fits = (item: Item): boolean => this.facts.isTheSame?.(members, item) ?? true;
      return makeUnmarked(job, async () => (await itemsWith(job, kind, telling)).filter(fits), send(members));
    }
    const [value, own] = [markText(job), members[field]];
    const marked = field === 'tags' ? [...(isArray(own) ? own : []), value] : value;
    if (own !== undefined || declared(properties, field))
      job.notes['erase'] = own === undefined ? (cleared(properties, [field]) as Json) : { [field]: own };
    return makeMarked(job, kind, { field, value, name }, send({ ...members, [field]: marked }));
  }

  async #put(job: Job<P>, kind: Kind, members: Data, item: Item): Promise<void> {
    if (this.facts.put) await this.facts.put(members, job, item);
    else if (JSON.stringify(members) !== '{}')
      await put(job.cloud, kind, job.id, members, this.facts.updateMethod);
  }

  /** `known` spares a request if it is whole and has just come from the service. */
  async #settled(job: Job<P>, kind: Kind, known?: Item): Promise<Item> {
    const { lifecycle } = this.facts;
    if (known && lifecycle && known[lifecycle.field] === undefined) throw new Wait(undefined, 1);
    return settled(job.cloud, kind, lifecycle, known ?? (await existing(job.cloud, kind, job.id)));
  }

  async #finish(job: Job<P>, kind: Kind, item: Item, names?: readonly string[]): Promise<void> {
    await this.facts.finish?.(job, item);
    if (!job.previous) await removeTwins(job, kind);
    await this.#report(job, item, names);
  }

  async #report(job: Job<P>, item: Item, names?: readonly string[]): Promise<void> {
    const { properties, attributes = {} } = this.facts;
    Object.assign(job.attributes, await valuesOf(affected(properties, attributes, names), item, job.cloud));
  }
}

export function itemType<P = Data>(facts: ItemType<P>): OpenStackType {
  const { kind, properties, attributes = {} } = facts;
  const actions = new ItemActions(facts);
  const run = (work: (job: Job<P>) => Promise<unknown>, isUpdate?: boolean): Action =>
    action<P>(
      properties,
      (job) =>
        work(job).catch(async (error: unknown) => {
          await facts.onError?.(error, job);
          throw error;
        }),
      isUpdate,
    );
  return {
    ...baseType(kind.service, facts),
    create: run((job) => actions.create(job)),
    update: run((job) => actions.update(job), true),
    delete: run((job) => actions.delete(job)),
    read: run((job) => actions.read(job)),
    adopt: run((job) => actions.adopt(job)),
    async attribute({ openstack, physicalId = '', state }: ResourceContext, name) {
      const where = actions.kindAt(state);
      // The attributes of one resource are often read together.
      const item = await openstack.remember(`item ${physicalId}`, 0, () =>
        existing(openstack, where, physicalId),
      );
      const own = declared(attributes, name);
      return fromJs(own ? await valueOf(name, own, item, openstack) : item);
    },
    simulate(context) {
      const id = context.physicalId ?? context.token;
      const wanted = plain(properties, context.properties.values);
      const name = properties['name'] && generatedName({ context }, facts.longestName);
      const given = {
        id,
        name,
        project_id: madeUpId('project'),
        status: 'ACTIVE',
        ...encodeWith(properties, wanted, (_kind, one) => madeUpId(one)),
      };
      const item = { ...given, ...facts.madeUp?.(given), id };
      const known = Object.entries(attributes).map(([key, one]) => [key, valueOf(key, one, item)] as const);
      const values = known.filter(([, value]) => value !== undefined);
      return { physicalId: id, attributes: attributesFrom({ ...Object.fromEntries(values), show: item }) };
    },
  };
}
