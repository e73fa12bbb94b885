import type { ResourceDefinition } from '../template/template.ts';
import { mistake } from '../values/diagnostics.ts';
import { select } from '../values/marks.ts';
import type { Value, ValueMap } from '../values/values.ts';
import { notKnownYet } from './interruptions.ts';
import { attributeKey, type Action, type Datum, type NodeData, type Status } from './node-data.ts';
import { noteRead } from './secrecy.ts';

/** What a proxy needs from its stack's definition. */
interface ProxyScope {
  externalId(): string | undefined;
  /** Called for an attribute that the data lacks. It may throw to have the attribute fetched. */
  onMissingAttribute(attribute: string, path: readonly Value[]): void;
  /** Whether an attribute that is not known yet, or else the reference, will be secret. */
  willBeSecret(attribute?: string, path?: readonly Value[]): boolean;
}

/** A resource as a function sees it. It answers from `NodeData`, and never reads the store. */
export class ResourceProxy {
  readonly #data: NodeData | undefined;
  readonly #scope: ProxyScope;

  constructor(
    readonly definition: ResourceDefinition,
    data: NodeData | undefined,
    scope: ProxyScope,
  ) {
    this.#data = data;
    this.#scope = scope;
  }

  get name(): string {
    return this.definition.name;
  }

  get action(): Action {
    return this.#data?.action ?? 'INIT';
  }

  get status(): Status {
    return this.#data?.status ?? 'COMPLETE';
  }

  get state(): readonly [Action, Status] {
    return [this.action, this.status];
  }

  get externalId(): string | undefined {
    return this.#scope.externalId();
  }

  get attributeNames(): ReadonlySet<string> {
    if (!this.#data) throw notKnownYet();
    return new Set(this.#data.attributeNames);
  }

  /** What `get_resource` gives. */
  referenceId(): Value {
    if (!this.#data?.referenceId) noteRead({ value: undefined, secret: this.#scope.willBeSecret() });
    return this.#open(this.#data?.referenceId, 'The reference ID');
  }

  /** An attribute, or the part of it at `path`: null where the path leads nowhere. */
  attribute(name: string, ...path: readonly Value[]): Value {
    const attributes = this.#data?.attributes;
    const whole = attributes?.get(name);
    if (whole) return this.#open(whole, `Attribute "${name}"`, path);
    const exact = attributes?.get(attributeKey(name, path));
    if (!exact) {
      this.#scope.onMissingAttribute(name, path);
      noteRead({ value: undefined, secret: this.#scope.willBeSecret(name, path) });
    }
    return this.#open(exact, `Attribute "${name}"`);
  }

  /** Every attribute except `show`. */
  allAttributes(): ValueMap {
    const names = [...this.attributeNames].filter((name) => name !== 'show');
    return new Map(names.map((name) => [name, this.attribute(name)]));
  }

  #open(datum: Datum | undefined, what: string, path: readonly Value[] = []): Value {
    if (!datum) throw notKnownYet();
    if ('error' in datum) {
      throw mistake('bad-attribute', `${what} of resource "${this.name}" has no value: ${datum.error}`);
    }
    return noteRead(select(datum, path)) ?? null;
  }
}
