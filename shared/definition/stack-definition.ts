import type { Environment, Setting } from '../environment/environment.ts';
import type { Expression } from '../template/expression.ts';
import { missingFile, resolveFile, runnable, type Files } from '../template/files.ts';
import type { Location, StackIdentifier } from '../template/format.ts';
import type { ResourceDefinition, Template } from '../template/template.ts';
import { Diagnostics, didYouMean, mistake, type Position } from '../values/diagnostics.ts';
import { secrecyOf, select, type Secrecy, type Step } from '../values/marks.ts';
import { textsOf } from '../values/secrets.ts';
import type { Spelled } from '../values/spelling.ts';
import {
  EMPTY_MAP,
  isKnown,
  UNKNOWN,
  type PartialMap,
  type PartialValue,
  type Unknown,
  type Value,
  type ValueMap,
} from '../values/values.ts';
import { bindParameter } from './bind.ts';
import { Evaluator, type Reference } from './evaluator.ts';
import { notKnownYet } from './interruptions.ts';
import type { Answer, Lookup, LookUp } from './lookups.ts';
import type { NodeData } from './node-data.ts';
import type { Plugins } from './plugins.ts';
import { ResourceProxy } from './resource-proxy.ts';
import { noteRead, withReads } from './secrecy.ts';

export interface Evaluated extends Secrecy {
  /** `UNKNOWN` stands for the parts that are not known yet. */
  readonly value: PartialValue;
  /** Whether any of it derives from a secret. */
  readonly secret: boolean;
}

export interface DefinitionParts {
  readonly template: Template;
  readonly environment: Environment;
  /** Every declared parameter, converted. */
  readonly parameters: ReadonlyMap<string, Setting>;
  readonly identifier: StackIdentifier;
  readonly location: Location;
  readonly files: Files;
  readonly plugins: Plugins;
  /** The resource that this stack implements, with its metadata and policies already evaluated. */
  readonly parent?: ResourceDefinition;
  /** Set if the template's own text was made from these secrets. */
  readonly secretSources?: readonly string[];
  /** Receives functions' warnings. */
  readonly warnings?: Diagnostics;
  /** Answers for what lies outside the stack. Without it, that is not known yet. */
  readonly lookUp?: LookUp;
  /** Called for an attribute that a resource's data lacks. It may throw `NotLoaded`. */
  readonly onMissingAttribute?: (resource: string, attribute: string, path: readonly Value[]) => void;
  /** For a check: whether an attribute that is not known yet, or else the reference, will be secret. */
  readonly willBeSecret?: (resource: string, attribute?: string, path?: readonly Value[]) => boolean;
}

/**
 * What a stack is meant to be, never its live state. Functions and template formats see a stack only
 * through this. A method that gives a plain value throws "not known yet" in place of a guess.
 */
export class StackDefinition {
  readonly template: Template;
  readonly environment: Environment;
  readonly identifier: StackIdentifier;
  readonly location: Location;
  /** Set if the template's own text was made from these secrets. Every value in it is then secret. */
  readonly secretSources: readonly string[] | undefined;
  readonly #parts: DefinitionParts;
  readonly #evaluator: Evaluator;
  readonly #data = new Map<string, NodeData>();
  /** Resources added since the template was read, and `null` for those removed. */
  readonly #edits = new Map<string, ResourceDefinition | null>();
  #pseudo: PartialMap | undefined;

  constructor(parts: DefinitionParts) {
    this.template = parts.template;
    this.environment = parts.environment;
    this.identifier = parts.identifier;
    this.location = parts.location;
    this.secretSources = parts.secretSources;
    this.#parts = parts;
    this.#evaluator = new Evaluator(this, parts.plugins, parts.warnings);
  }

  /** The declared parameters, then the pseudo parameters. */
  parameterNames(): string[] {
    return [...new Set([...this.#parts.parameters.keys(), ...this.#pseudoParameters.keys()])];
  }

  hasParameter(name: string): boolean {
    return this.#parts.parameters.has(name) || this.#pseudoParameters.has(name);
  }

  parameter(name: string): Value {
    return this.parameterAt(name, []) ?? null;
  }

  /** A part of a parameter, which is secret only if that part is; `undefined` where the path leads nowhere. */
  parameterAt(name: string, path: readonly Step[]): Value | undefined {
    const setting = this.#parts.parameters.get(name);
    const value = setting ? setting.value : this.#pseudoParameters.get(name);
    if (value === undefined) {
      const hint = didYouMean(name, this.parameterNames());
      throw mistake('unknown-parameter', `There is no parameter "${name}"`, undefined, hint);
    }
    if (!isKnown(value)) {
      noteRead({ ...setting, value });
      throw notKnownYet();
    }
    return noteRead(
      select({ ...setting, value: this.#evaluator.read({ value, spelling: setting?.spelling }) }, path),
    );
  }

  mappings(): ValueMap {
    const { mappings = EMPTY_MAP, mappingsSpelling } = this.template;
    return this.#evaluator.read({ value: mappings, spelling: mappingsSpelling });
  }

  /** What `work` evaluates, with how its scalars were written. */
  spelled<T extends PartialValue>(work: () => T): Spelled<T> {
    return this.#evaluator.spelled(work);
  }

  /** The text of a file that the template names. */
  file(reference: string): string {
    const { files } = this.#parts;
    const name = resolveFile(files, this.template.file, reference);
    const text = files.text(name);
    if (text === undefined) throw missingFile('file', name);
    return files.isLegacy(name) ? text : runnable(name, text);
  }

  /** A value from outside the stack; `undefined` if it is not known yet. */
  lookUp(lookup: Lookup, at: Position): Answer | undefined {
    const answer = this.#parts.lookUp?.(lookup, at);
    if (answer && 'value' in answer) noteRead(answer);
    return answer;
  }

  availabilityZones(): readonly string[] {
    return this.location.availabilityZones;
  }

  /** Those that a condition disables too. */
  allResourceNames(): string[] {
    const names = new Set([...this.template.resources.keys(), ...this.#edits.keys()]);
    return [...names].filter((name) => this.#edits.get(name) !== null);
  }

  /** A resource whose condition is not known yet counts as enabled. */
  enabledResourceNames(): string[] {
    return this.allResourceNames().filter((name) => this.isEnabled(name) !== false);
  }

  hasResource(name: string): boolean {
    return this.#definition(name) !== undefined;
  }

  isEnabled(name: string): boolean | Unknown {
    const { condition } = this.resourceDefinition(name);
    return condition ? this.condition(condition) : true;
  }

  resourceDefinition(name: string): ResourceDefinition {
    const definition = this.#definition(name);
    if (definition) return definition;
    const hint = didYouMean(name, this.allResourceNames());
    throw mistake('unknown-resource', `There is no resource "${name}"`, undefined, hint);
  }

  resource(name: string): ResourceProxy {
    return this.#proxy(this.resourceDefinition(name), this.#data.get(name), this.#parts.onMissingAttribute);
  }

  /** The resource that this stack implements; `undefined` for a top-level stack. */
  get parentResource(): ResourceProxy | undefined {
    const { parent } = this.#parts;
    return parent && this.#proxy(parent, { name: parent.name, ...PARENT_DATA });
  }

  addResource(definition: ResourceDefinition): void {
    this.#edits.set(definition.name, definition);
    this.#data.delete(definition.name);
  }

  removeResource(name: string): void {
    this.#edits.set(name, null);
    this.#data.delete(name);
  }

  setResourceData(data: NodeData): void {
    this.#data.set(data.name, data);
  }

  /** A definition with another template or identifier. Parameters keep their values, and new ones get their defaults. */
  clone(
    changes: { template?: Template; identifier?: StackIdentifier; keepResourceData?: boolean } = {},
  ): StackDefinition {
    const { template = this.template, identifier = this.identifier, keepResourceData = true } = changes;
    const parameters = new Map<string, Setting>();
    for (const [name, schema] of template.parameters) {
      const setting =
        this.#parts.parameters.get(name) ??
        bindParameter(schema, this.environment, this.#parts.plugins, new Diagnostics());
      parameters.set(name, setting ?? { value: UNKNOWN });
    }
    const copy = new StackDefinition({ ...this.#parts, template, identifier, parameters });
    if (template === this.template) for (const edit of this.#edits) copy.#edits.set(...edit);
    if (keepResourceData) for (const data of this.#data.values()) copy.setResourceData(data);
    return copy;
  }

  /** Throws a `TemplateError` if a function fails. */
  evaluate(expression: Expression): Evaluated {
    const { result: value, reads } = withReads(() => this.#evaluator.value(expression));
    const { secretSources } = this;
    if (reads.length === 0 && !secretSources) return { value, secret: false };
    const marks = secretSources ? true : this.#evaluator.marks(expression);
    const own = new Set(textsOf({ value, ...secrecyOf(marks) }));
    const sources = new Set([...new Set(reads)].flatMap(textsOf).concat(secretSources ?? []));
    return {
      value,
      ...secrecyOf(
        marks,
        [...sources].filter((text) => !own.has(text)),
      ),
    };
  }

  /** Whether the expression removes the list item or map entry that it stands for. */
  isOmitted(expression: Expression): boolean {
    return this.#evaluator.isOmitted(expression);
  }

  /** The truth of a condition, given by name or as an expression. */
  condition(condition: string | Expression): boolean | Unknown {
    return typeof condition === 'string'
      ? this.#evaluator.namedCondition(condition)
      : this.#evaluator.condition(condition);
  }

  /** The resources that evaluating the expression may read. Mistakes are thrown, or added to `diagnostics`. */
  references(expression: Expression, diagnostics?: Diagnostics): Reference[] {
    return this.#evaluator.references(expression, diagnostics);
  }

  /** Has every call in the expression check itself. */
  validate(expression: Expression, diagnostics: Diagnostics): void {
    this.#evaluator.validate(expression, diagnostics);
  }

  get #pseudoParameters(): PartialMap {
    const { plugins, template, identifier, location } = this.#parts;
    return (this.#pseudo ??= plugins.format(template.format).pseudoParameters(identifier, location));
  }

  #definition(name: string): ResourceDefinition | undefined {
    const edit = this.#edits.get(name);
    return edit === undefined ? this.template.resources.get(name) : (edit ?? undefined);
  }

  #proxy(
    definition: ResourceDefinition,
    data: NodeData | undefined,
    onMissing?: DefinitionParts['onMissingAttribute'],
  ): ResourceProxy {
    return new ResourceProxy(definition, data, {
      onMissingAttribute: (attribute, path) => onMissing?.(definition.name, attribute, path),
      willBeSecret: (...read) => this.#parts.willBeSecret?.(definition.name, ...read) === true,
      externalId: () => {
        const id = definition.externalId && this.evaluate(definition.externalId).value;
        if (id === UNKNOWN) throw notKnownYet();
        return typeof id === 'string' ? id : undefined;
      },
    });
  }
}

// A parent's attributes come from its nested stack, so that stack cannot read them.
const PARENT_DATA = {
  action: 'INIT',
  status: 'COMPLETE',
  attributeNames: [],
  attributes: new Map(),
} as const;
