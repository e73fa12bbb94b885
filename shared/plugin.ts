// All that a plugin may import. The built-in formats, functions, types and clouds import nothing else of the core.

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
export { convertProperties, convertToType } from './definition/convert-properties.ts';
export { errorKind } from './definition/error-kinds.ts';
export {
  type Change,
  type CheckedResource,
  type Extension,
  type ResourceFacts,
  type Stabilization,
} from './definition/extension.ts';
export {
  type EvaluatedResource,
  type Inputs,
  type PartialInputs,
  type Subject,
} from './definition/inputs.ts';
export { notKnownYet } from './definition/interruptions.ts';
export { type Answer, type Lookup } from './definition/lookups.ts';
export { type Naming, type PluginFile } from './definition/plugins.ts';
export { declared, isNested } from './definition/resource-plugin.ts';
export { normalizeText } from './syntax/document.ts';
export { parseJson, parseWrittenJson } from './syntax/json.ts';
export { type FieldOptions, Fields, ShapeReader, kindOfNode } from './syntax/shape.ts';
export { nodeText, spelledValue } from './syntax/syntax.ts';
export { checkConstraintDeclaration } from './template/constraints.ts';
export { partsOf, positionIn, writtenText } from './template/expression.ts';
export { type CloudLocation } from './template/format.ts';
export { convertParameter, writtenFor } from './template/parameters.ts';
export { expressionsOf } from './template/template.ts';
export { encode } from './values/codec.ts';
export { isFalsy, toBoolean, toInteger, toNumber, truncated } from './values/conversions.ts';
export { didYouMean } from './values/diagnostics.ts';
export { LIMITS } from './values/limits.ts';
export { isLoopback } from './values/loopback.ts';
export { WHITE_SPACE } from './values/patterns/characters.ts';
export { type Match, type Pattern, type PatternFlags, compilePattern } from './values/patterns/pattern.ts';
export { CONTROL_ESCAPES } from './values/patterns/reader.ts';
export { TimeLimit } from './values/patterns/time-limit.ts';
export { checkResultSize, checkValueSize } from './values/size.ts';
export {
  type Spelled,
  asWritten,
  mapSpelled,
  partOf,
  spellingFrom,
  textsWritten,
} from './values/spelling.ts';
export {
  clipped,
  compareText,
  exponentText,
  floatText,
  jsonText,
  keyText,
  pythonJson,
  pythonLiteral,
  pythonText,
  quote,
  scalarText,
  textLength,
} from './values/text.ts';
export { flagOf, messageOf } from './values/thrown.ts';
export { isUuid } from './values/uuid.ts';
export { EMPTY_MAP, Exact, identical } from './values/values.ts';
export { plainScalar } from './values/yaml-scalars.ts';
// With `*`, since interface merging does not see through a named export.
export type * from './definition/cloud.ts';
export { type Found } from './definition/lookups.ts';
export { type MatchSpan } from './values/patterns/pattern.ts';
export {
  type Marked,
  type Marks,
  type Secrecy,
  type Step,
  marksAt,
  marksFrom,
  marksOf,
  secrecyOf,
  select,
  show,
  showMembers,
} from './values/marks.ts';
export { scrub, textsOf } from './values/secrets.ts';
