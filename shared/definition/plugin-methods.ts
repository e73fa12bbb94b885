// For each method of a plugin: how it is called, how its result is read, and who is told when it throws.
import { mistake } from '../values/diagnostics.ts';
import { outcome, READERS, type Reader } from './plugin-returns.ts';
import type { ValidationContext } from './resource-plugin.ts';

export interface Method {
  readonly read: Reader;
  /** It may give a promise. */
  readonly isAsync?: boolean;
  /** It gives the plugin's own object, which may be a proxy that looks like a promise. */
  readonly isOpaque?: boolean;
  /** It is given such an object, which no copy can stand for. */
  readonly takesAccess?: boolean;
  /** For a method whose caller does not expect it to throw. */
  readonly blame?: (message: string, context: unknown) => void;
}

export type Methods = Readonly<Record<string, Method>>;

const refuse = (message: string): never => {
  throw mistake('plugin-failed', message);
};
export const asked = (read: Reader): Method => ({ read, blame: refuse });
export const awaited = (read: Reader): Method => ({ read, isAsync: true });
const ACCESS: Method = { read: READERS.anything, isOpaque: true };

const ACTIONS = ['create', 'update', 'delete', 'read', 'suspend', 'resume', 'adopt', 'snapshot', 'restore'];

export const TYPE: Methods = {
  ...Object.fromEntries(ACTIONS.map((name) => [name, awaited(outcome)])),
  cancel: awaited(READERS.nothing),
  signal: awaited(READERS.signal),
  serve: awaited(READERS.text),
  attribute: awaited(READERS.value),
  metadata: awaited(READERS.map),
  referenceId: awaited(READERS.value),
  simulate: { read: READERS.findings },
  simulateAttribute: { read: READERS.value },
  validate: {
    read: READERS.nothing,
    blame: (message, context) => (context as ValidationContext).error(message),
  },
  foresee: asked(READERS.prediction),
  dependencies: asked(READERS.names),
  replaces: asked(READERS.truth),
  refuses: asked(READERS.text),
  destroys: asked((parts) => READERS.names(parts) ?? []),
  defaultDeletionPolicy: asked(READERS.policy),
  fixedName: asked(READERS.name),
  deletesFirst: asked(READERS.truth),
  hasAttribute: asked(READERS.truth),
};

export const NESTED_TYPE: Methods = {
  ...TYPE,
  child: asked(READERS.child),
  collect: asked(READERS.data),
  referenceId: asked(READERS.datum),
};

export const FUNCTION: Methods = {
  // The evaluator checks every function's result.
  result: { read: READERS.anything },
  choose: { read: READERS.choice },
  validate: { read: READERS.nothing },
  dependencies: { read: READERS.dependencies },
};

export const FORMAT: Methods = {
  compile: asked(READERS.object),
  pseudoParameters: asked(READERS.object),
  deletionPolicies: asked(READERS.object),
  recognizes: asked(READERS.truth),
};

export const TRANSFORM: Methods = { mentions: asked(READERS.anything), expand: awaited(READERS.anything) };

export const CLOUD: Methods = {
  offline: ACCESS,
  review: { ...awaited(READERS.nothing), takesAccess: true },
  zones: asked((zones) => READERS.names(zones) ?? []),
  // The error that it was asked about is the one to report.
  classify: { read: READERS.text, blame: () => undefined },
  refusesTag: asked(READERS.text),
  changesLookups: asked(READERS.truth),
  makeUp: asked(READERS.object),
};

export const CONNECTION: Methods = {
  access: ACCESS,
  zones: asked(READERS.names),
  isLocal: asked(READERS.truth),
  checkRole: awaited(READERS.nothing),
};

export const LOOKUP: Methods = { read: { ...awaited(READERS.anything), takesAccess: true } };

export const EXTENSION: Methods = {
  asWritten: asked(READERS.anything),
  defaults: asked(READERS.anything),
  validate: asked(READERS.nothing),
  validateValues: asked(READERS.nothing),
  validateReach: asked(READERS.nothing),
  refuses: awaited(READERS.truth),
  decide: asked(READERS.object),
  stabilization: asked(READERS.anything),
  drift: asked(READERS.anything),
};

export const POLICY: Methods = {
  appliesTo: awaited(READERS.truth),
  check: awaited(READERS.nothing),
  checkStep: awaited(READERS.nothing),
};
