// What a caller sends to the engine.
import type { Submission } from '../check/submission.ts';
import type { Source } from '../check/tree.ts';
import type { Value } from '../values/values.ts';

/** A template with everything that it needs. */
export interface TemplateRequest extends Partial<
  Pick<Submission, 'files' | 'relative' | 'environment' | 'environmentFiles' | 'parameters'>
> {
  /** Its name and text, or a URL that the host's `remoteFiles` can fetch. */
  readonly template?: Source | { readonly url: string };
  /** @internal From an archive: the files that are legacy ones. */
  readonly legacyFiles?: ReadonlySet<string>;
}

export interface StackRequest extends TemplateRequest {
  readonly tags?: readonly string[];
  readonly timeoutMinutes?: number;
  /** True by default, as in Heat. */
  readonly disableRollback?: boolean;
  /** Rehearses the stack with no cloud. A stack is simulated or real for life. */
  readonly simulate?: boolean;
  /** Refuses a delete or an abandon. It lasts until a request changes it. */
  readonly terminationProtection?: boolean;
}

export interface CreateRequest extends StackRequest {
  /** An archive. Its resources are taken over, not created; it also supplies whatever is left out here. */
  readonly adopt?: Value;
}

export interface UpdateRequest extends StackRequest {
  /** Builds on the stack's template, files, environment, parameters and tags, as a PATCH does. */
  readonly existing?: boolean;
  readonly clearParameters?: readonly string[];
  /** From a plan. It is refused unless the stack and this request are as they were, and does no more than the plan showed. */
  readonly approval?: string;
}

/** Fetches templates and their files by URL. */
export interface RemoteFiles {
  /** The file's text; `undefined` if there is none. Throws a `Refusal` for a URL that may not be read. */
  fetch(url: string, project: string): Promise<string | undefined>;
}

export interface EventOptions {
  /** Levels of nested stacks to include. */
  readonly depth?: number;
  /** Only the events of resources with this name. */
  readonly resource?: string;
  /** An event's ID: start past it. */
  readonly after?: string;
  readonly descending?: boolean;
  readonly limit?: number;
}

export interface Showing {
  /** Gives secrets in clear. */
  readonly reveal?: boolean;
}

export interface ResourceOptions extends Showing {
  /** Levels of nested stacks to include. */
  readonly depth?: number;
}

export interface PlanOptions {
  /** Stores the plan, with its template, files and parameters, and gives it an `id`. */
  readonly save?: boolean;
}
