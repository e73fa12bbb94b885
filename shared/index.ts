// The public API of `calor-engine`. Whatever is exported here is stable; docs/plugins.md teaches it.
import { setupFrom } from './assembly.ts';
import { checkSubmission, type Submission } from './check/submission.ts';
import type { Settings } from './engine/runtime/setup.ts';
import type { Diagnostic } from './values/diagnostics.ts';
import { UNKNOWN } from './values/values.ts';

export * from './plugin.ts';
export type { AwsAccess, AwsClientConfig, AwsCredentials, Cloud } from './builtins/aws/common/access.ts';

// Running stacks
export { connectClouds, Engine } from './assembly.ts';
export type { EngineOptions } from './assembly.ts';
export type { Project } from './engine/api/project.ts';
export type { Stack } from './engine/api/stack.ts';
export { Refusal } from './protocol/refusal.ts';
export type { RefusalKind } from './protocol/refusal.ts';
export type { Failure, FailureCode, StackFailure } from './state/failure.ts';
export { Unavailable } from './store/unavailable.ts';
export type * from './protocol/requests.ts';
export type * from './protocol/views.ts';

// What an engine needs from its host
export type * from './store/ports.ts';
export type * from './protocol/workflows.ts';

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
