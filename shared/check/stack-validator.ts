// Checks one stack of a tree. What only a running stack knows is `UNKNOWN`.
import type { Reference } from '../definition/evaluator.ts';
import type { CheckedResource } from '../definition/extension.ts';
import { STACK_URL } from '../definition/lookups.ts';
import { declared, isNested } from '../definition/resource-plugin.ts';
import { marksOf } from '../values/marks.ts';
import { StackDefinition, type DefinitionParts } from '../definition/stack-definition.ts';
import type { StackIdentifier } from '../template/format.ts';
import {
  entriesOf,
  expressionsOf,
  type OutputDefinition,
  type ResourceDefinition,
} from '../template/template.ts';
import { Diagnostics, didYouMean, type Diagnostic } from '../values/diagnostics.ts';
import { UNKNOWN, type Unknown } from '../values/values.ts';
import { offersAttribute } from './attributes.ts';
import type { Parent } from './child.ts';
import { dependenciesOf, soundReferences } from './dependencies.ts';
import { exportsOf } from './exports.ts';
import { evaluateInputs } from './inputs.ts';
import { checkLookups, surveyLookups } from './lookups.ts';
import { checkStandIn } from './stand-in.ts';
import { checkCycles, checkParameters, checkResourceName, checkRules, defaulted } from './template-checks.ts';
import type { StackSpec, Tree } from './tree.ts';
import { implementationOf, type Implementation } from './types.ts';

/** What the check of one stack needs from the walk through its tree. */
export interface TreeContext {
  readonly tree: Tree;
  readonly deploying: boolean;
  readonly unreachableBase: string | undefined;
  /** What its parent gives it may come from a default, which a deployment can override. */
  readonly mayBeOverridden: boolean;
  /** No other stack has had this template checked. */
  readonly isNewTemplate: boolean;
  /** Adds the stack's resources to the tree's. False if that is past the limit. */
  count(resources: readonly ResourceDefinition[]): boolean;
  /** Checks any stack that is nested in the resource. True if it, or anything in that stack, needs a cloud. */
  enter(resource: Omit<Parent, 'depth'>, found: Diagnostics): boolean;
}

export class StackValidator {
  private readonly parts: DefinitionParts;
  private readonly stack: StackDefinition;
  private readonly implementations = new Map<string, Implementation>();
  private readonly graph = new Map<string, readonly string[]>();
  private readonly checked: Omit<CheckedResource, 'readsStackUrl'>[] = [];
  private readonly mirrored = new Map<string, boolean>();
  private looksUp = false;

  constructor(
    private readonly walk: TreeContext,
    private readonly spec: StackSpec,
    identifier: StackIdentifier,
    private readonly diagnostics: Diagnostics,
  ) {
    const { plugins, files } = walk.tree;
    this.parts = { ...spec, identifier, plugins, files };
    this.stack = new StackDefinition({
      ...this.parts,
      warnings: diagnostics,
      lookUp: () => void (this.looksUp = true),
      willBeSecret: (resource, attribute) => this.willBeSecret(resource, attribute),
    });
  }

  /** Only where the type says so, or hands on a property that is secret as a whole. */
  private willBeSecret(resource: string, attribute: string | undefined): boolean {
    const plugin = this.implementations.get(resource)?.plugin;
    if (!plugin || isNested(plugin)) return false;
    if (attribute === undefined)
      return (
        plugin.referenceId !== undefined && Object.values(plugin.attributes).some(({ secret }) => secret)
      );
    const { secret = false, mirrors } = declared(plugin.attributes, attribute) ?? {};
    const { properties } = this.stack.resourceDefinition(resource);
    const given = mirrors !== undefined && properties?.kind === 'map' && properties.entries.get(mirrors);
    if (secret || !given) return secret;
    const key = `${resource} ${attribute}`;
    if (!this.mirrored.has(key)) {
      // Set first, since the resources may form a cycle.
      this.mirrored.set(key, false);
      this.mirrored.set(key, marksOf(new Diagnostics().attempt(() => this.stack.evaluate(given))) === true);
    }
    return this.mirrored.get(key) === true;
  }

  run(): void {
    const { stack, diagnostics, walk } = this;
    const { template } = stack;
    if (walk.isNewTemplate) checkParameters(stack, walk.tree, diagnostics);
    for (const condition of template.conditions.values()) stack.validate(condition, diagnostics);
    this.checkRules();
    const resources = entriesOf(template.resources);
    for (const resource of resources) checkResourceName(resource, template, diagnostics);
    if (!walk.count(resources)) return;
    for (const resource of resources)
      this.underCondition(resource, (found) => this.findType(resource, found));
    for (const resource of resources)
      this.underCondition(resource, (found) => this.checkResource(resource, found));
    for (const output of entriesOf(template.outputs))
      this.underCondition(output, (found, sure) => this.checkOutput(output, found, sure));
    checkCycles(stack, this.graph, diagnostics);
    this.checkOutside();
  }

  /** Short of a deployment, a rule fails only on values that were given: defaults are there to be overridden. */
  private checkRules(): void {
    const { walk, spec } = this;
    const found = new Diagnostics();
    checkRules(this.stack, found);
    if (walk.deploying || found.list.length === 0) return this.diagnostics.add(found.list);
    const parameters = new Map(spec.parameters);
    for (const name of walk.mayBeOverridden ? parameters.keys() : defaulted(spec))
      parameters.set(name, { value: UNKNOWN });
    const certain = new Diagnostics();
    checkRules(new StackDefinition({ ...this.parts, parameters }), certain);
    const hint = 'This is with default values. Give the parameters others when you deploy';
    this.diagnostics.add([
      ...certain.list,
      ...found.list.map((failure) => ({ ...asWarning(failure), hint: failure.hint ?? hint })),
    ]);
  }

  /** What the stack takes from outside itself, gives to other stacks, and expects to hear from the cloud. */
  private checkOutside(): void {
    const { diagnostics, walk } = this;
    exportsOf(this.stack, diagnostics);
    const needs = this.looksUp ? surveyLookups(this.parts) : [];
    checkLookups(needs, walk.tree, diagnostics);
    const { unreachableBase } = walk;
    if (unreachableBase === undefined) return;
    const readers = new Set(
      needs.flatMap(({ lookup, resource = [] }) => (lookup.kind === STACK_URL ? resource : [])),
    );
    const resources = this.checked.map((one) => ({ ...one, readsStackUrl: readers.has(one.resource.name) }));
    for (const extension of walk.tree.plugins.extensions)
      extension.validateReach?.(resources, diagnostics, unreachableBase);
  }

  private underCondition(
    { condition }: ResourceDefinition | OutputDefinition,
    check: (found: Diagnostics, sure: boolean) => void,
  ): void {
    let enabled: boolean | Unknown | undefined = true;
    if (condition) {
      this.stack.validate(condition, this.diagnostics);
      enabled = this.diagnostics.attempt(() => this.stack.condition(condition));
    }
    if (enabled === false) return;
    const found = new Diagnostics();
    check(found, enabled === true);
    this.diagnostics.add(enabled === UNKNOWN && this.walk.deploying ? found.list.map(asWarning) : found.list);
  }

  private findType(resource: ResourceDefinition, found: Diagnostics): void {
    const implementation = found.attempt(() =>
      implementationOf(this.walk.tree, this.stack.environment, resource),
    );
    if (!implementation) return;
    this.implementations.set(resource.name, implementation);
    const attributeNames = Object.keys(implementation.plugin.attributes);
    this.stack.setResourceData({
      name: resource.name,
      action: 'INIT',
      status: 'COMPLETE',
      attributeNames,
      attributes: new Map(),
    });
  }

  private checkResource(resource: ResourceDefinition, found: Diagnostics): void {
    const { stack, walk } = this;
    for (const expression of expressionsOf(resource)) stack.validate(expression, found);
    const { references, requires } = dependenciesOf(stack, resource, walk.tree.plugins, found);
    if (new Diagnostics().attempt(() => stack.isEnabled(resource.name)) === true)
      this.graph.set(resource.name, requires);
    this.checkAttributes(references, found);
    if (resource.externalId && resource.dependsOn.length > 0) {
      found.error(
        'bad-external-id',
        `Resource "${resource.name}" has an external_id, so it cannot depend on others`,
        resource.at,
      );
    }
    const implementation = this.implementations.get(resource.name);
    if (!implementation) {
      for (const expression of expressionsOf(resource)) found.attempt(() => stack.evaluate(expression));
      return;
    }
    const subject = { stack, resource, ...implementation };
    const inputs = evaluateInputs(subject, walk.tree, found);
    checkStandIn(walk.tree, subject, found);
    for (const extension of walk.tree.plugins.extensions)
      extension.validate?.({ ...subject, inputs }, found, this.spec.source ?? '');
    const inCloud = walk.enter({ ...subject, inputs }, found);
    const reads = references.map((reference) => reference.resource);
    this.checked.push({ ...subject, inputs, reads, inCloud });
  }

  private checkAttributes(references: readonly Reference[], found: Diagnostics, isOutput = false): void {
    for (const { resource, attribute, at, tentative } of references) {
      const plugin = this.implementations.get(resource)?.plugin;
      if (attribute === undefined || !plugin || offersAttribute(plugin, attribute)) continue;
      const hint = didYouMean(attribute, Object.keys(plugin.attributes));
      const isSpared = (tentative && this.walk.deploying) || (isOutput && plugin.toleratesUnknownAttributes);
      const severity = isSpared ? 'warn' : 'error';
      found[severity](
        'unknown-attribute',
        `Resource "${resource}" has no attribute "${attribute}"`,
        at,
        hint,
      );
    }
  }

  private checkOutput({ value, exportName }: OutputDefinition, found: Diagnostics, sure: boolean): void {
    for (const expression of exportName ? [value, exportName] : [value]) {
      this.stack.validate(expression, found);
      const references = this.stack
        .references(expression, found)
        .map((reference) => (sure ? reference : { ...reference, tentative: true }));
      this.checkAttributes(soundReferences(this.stack, references, found), found, true);
      // An output that cannot be computed spoils only those who read it.
      const spoiled = new Diagnostics();
      spoiled.attempt(() => this.stack.evaluate(expression));
      found.add(
        spoiled.list.map((diagnostic) => (diagnostic.code === 'limit' ? diagnostic : asWarning(diagnostic))),
      );
    }
  }
}

function asWarning(diagnostic: Diagnostic): Diagnostic {
  return { ...diagnostic, severity: 'warning' };
}
