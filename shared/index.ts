// The public API of `calor-engine`. Whatever is exported here is stable; docs/plugins.md teaches it.
import { setupFrom, type Settings } from './engine/runtime/setup.ts';
import { checkSubmission, type Submission } from './check/submission.ts';
import type { Diagnostic } from './values/diagnostics.ts';
import { UNKNOWN } from './values/values.ts';

// Values
export {
  equal,
  follow,
  fromJs,
  isKnown,
  isList,
  isMap,
  isNumber,
  kindOf,
  toJs,
  UNKNOWN,
} from './values/values.ts';
export type {
  Json,
  JsonObject,
  PartialMap,
  PartialValue,
  Scalar,
  Unknown,
  Value,
  ValueMap,
} from './values/values.ts';
export { ifKnown } from './definition/interruptions.ts';

// Mistakes
export { Diagnostics, isTemplateError, mistake, summarize, TemplateError } from './values/diagnostics.ts';
export type { Diagnostic, ParentStep, Position } from './values/diagnostics.ts';

// What a plugin module exports
export type { Plugin } from './definition/plugins.ts';
export type { Constraint, ConstraintPlugin } from './template/template.ts';
export { OMIT } from './definition/function-plugin.ts';
export type {
  Availability,
  Dependency,
  FunctionCall,
  FunctionPlugin,
  MacroFunction,
  Omitted,
  ValueFunction,
} from './definition/function-plugin.ts';
export type {
  ActionContext,
  AttributeSchema,
  ChangeContext,
  ChildContext,
  ChildStack,
  ChildView,
  Findings,
  Finished,
  Member,
  MemberDefinition,
  NestedPlugin,
  Outcome,
  PropertySchema,
  PropertySchemas,
  PropertyType,
  ResourceContext,
  ResourcePlugin,
  ResourceType,
  Sibling,
  SignalOutcome,
  TypeSchema,
  Unfinished,
  UpdateContext,
  ValidationContext,
} from './definition/resource-plugin.ts';
export type { Collection, Collections } from './definition/collection.ts';
export type { AwsAccess, AwsClientConfig, AwsCredentials, Cloud } from './builtins/aws/common/access.ts';
export type { TypeCatalog } from './definition/type-catalog.ts';
export { Properties } from './definition/properties.ts';

// Template formats
export type { CompileContext, Location, Place, StackIdentifier, TemplateFormat } from './template/format.ts';
export { nodeValue } from './syntax/syntax.ts';
export type { ListNode, MapEntry, MapNode, ScalarNode, SyntaxNode } from './syntax/syntax.ts';
export { literal } from './template/expression.ts';
export type {
  CallExpression,
  Expression,
  ListExpression,
  LiteralExpression,
  MapExpression,
} from './template/expression.ts';
export type {
  DeletionPolicy,
  OutputDefinition,
  ParameterSchema,
  ParameterType,
  ResourceDefinition,
  Rule,
  Section,
  Template,
} from './template/template.ts';

// How a plugin sees a stack. Only the engine makes these, so their constructors are not exported.
export type { Evaluated, StackDefinition } from './definition/stack-definition.ts';
export type { ResourceProxy } from './definition/resource-proxy.ts';
export type { Reference } from './definition/evaluator.ts';
export type { Action, Datum, NodeData, Status } from './definition/node-data.ts';
export type { Environment } from './environment/environment.ts';

// Running stacks
export { Engine } from './engine/api/engine.ts';
export type { EngineOptions } from './engine/runtime/options.ts';
export type { Project } from './engine/api/project.ts';
export type { Stack } from './engine/api/stack.ts';
export { Refusal } from './protocol/refusal.ts';
export type { RefusalKind } from './protocol/refusal.ts';
export { Unavailable } from './store/unavailable.ts';
export type {
  CreateRequest,
  EventOptions,
  RemoteFiles,
  StackRequest,
  TemplateRequest,
  UpdateRequest,
} from './protocol/requests.ts';
export type {
  ChangeView,
  ExecutionView,
  ExportView,
  Sweep,
  Difference,
  OutputChange,
  PlanView,
  ValueChange,
  EventView,
  OutputView,
  ResourceView,
  SnapshotView,
  StackName,
  StackView,
} from './protocol/views.ts';

// What an engine needs from its host
export type {
  Clock,
  DataKey,
  Expected,
  Item,
  ItemKey,
  Keys,
  Objects,
  Page,
  Query,
  RandomBytes,
  Table,
} from './store/ports.ts';
export type {
  Invocation,
  Machine,
  NodeRef,
  OperationRef,
  Turn,
  Verdict,
  Workflows,
} from './protocol/workflows.ts';

// Offline validation
export type { Settings } from './engine/runtime/setup.ts';
export type { Source } from './check/tree.ts';

/** A template with the files, environments and parameters that go with it. */
export type ValidationRequest = Pick<Submission, 'template'> &
  Partial<Pick<Submission, 'files' | 'relative' | 'environment' | 'environmentFiles' | 'parameters'>>;

/** Every mistake and warning in a tree of templates. It does no I/O, and parameters need no values. */
export function validate(request: ValidationRequest, settings?: Settings): readonly Diagnostic[] {
  const { files = new Map<string, string>(), relative = false } = request;
  const identifier = { project: 'default', name: UNKNOWN, id: UNKNOWN } as const;
  const submission = { ...request, files, relative };
  return checkSubmission(setupFrom(settings), submission, identifier, { deploying: false }).diagnostics;
}
