// The parts of the API's replies that the console reads.
import type { Failure } from '../../shared/state/failure.ts';
import type { Position } from '../../shared/values/diagnostics.ts';
import type { Value } from '../../shared/values/values.ts';

export interface Link {
  readonly rel: string;
  readonly href: string;
}

export interface StackRef {
  readonly name: string;
  readonly id: string;
}

export interface Stack {
  readonly id: string;
  readonly stack_name: string;
  readonly stack_status: string;
  readonly stack_status_reason: string;
  readonly description: string;
  readonly creation_time: string;
  readonly updated_time: string | null;
  readonly deletion_time: string | null;
  readonly tags: readonly string[] | null;
  readonly busy: boolean;
  readonly simulated?: boolean;
  readonly parameters?: Readonly<Record<string, string>>;
}

interface Report {
  readonly resource_path: readonly string[];
  readonly resource_type: string;
  readonly resource_status: string;
  readonly resource_status_reason: string;
  readonly physical_resource_id: string;
  readonly links: readonly Link[];
}

export interface Resource extends Report {
  readonly resource_name: string;
  readonly required_by: readonly string[];
  readonly updated_time: string | null;
  readonly hook?: string;
  readonly deadline?: string;
}

export interface StackEvent extends Report {
  readonly id: string;
  readonly event_time: string;
  readonly failure?: Failure;
  readonly hook?: { readonly name: string; readonly cleared: boolean };
}

export interface ResourceDetail {
  readonly physical_resource_id: string;
  readonly description: string;
  readonly source?: Position | null;
  readonly properties: Value;
  readonly attributes: Value;
}

export interface Output {
  readonly output_key: string;
  readonly description: string;
  readonly output_error?: string | null;
  readonly secret?: boolean;
  readonly value: Value;
}

export interface Execution {
  readonly name: string;
  /** The name of the stack that it worked on. */
  readonly stack: string;
  readonly resource?: string;
  readonly action: string;
  readonly status: string;
  /** Its page in the Step Functions console. */
  readonly link?: string;
}

/** Only a link's last two segments are used: behind a proxy its host is not the page's. */
export function linkedStack({ links }: Pick<Report, 'links'>, rel: 'stack' | 'nested'): StackRef | undefined {
  const href = links.find((link) => link.rel === rel)?.href;
  const [name, id] = href?.split('/').slice(-2).map(decodeURIComponent) ?? [];
  return name && id ? { name, id } : undefined;
}
