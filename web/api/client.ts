// The console's only way to a stack: the HTTP API, at the page's own origin.
import { parseJson } from '../../shared/syntax/json.ts';
import { follow, isMap, type Value } from '../../shared/values/values.ts';
import type { Execution, Output, Resource, ResourceDetail, Stack, StackEvent, StackRef } from './replies.ts';
import { noteReply, tokenHeaders } from './token.ts';

const EVERY_LEVEL = 100;
/** A request that is never answered must not end the polling. */
const TIMEOUT_MS = 60_000;

export type Query = Readonly<Record<string, string | number | boolean | undefined>>;

function refusalText(text: string, { status }: Response): string {
  try {
    // API Gateway's own refusals have the second shape.
    const body = JSON.parse(text) as { error?: { message?: string }; message?: string };
    return body.error?.message ?? body.message ?? `HTTP ${status}`;
  } catch {
    return `HTTP ${status}`;
  }
}

async function request(path: readonly string[], query: Query = {}, body?: object): Promise<string> {
  const url = new URL(`../v1/${path.map(encodeURIComponent).join('/')}`, location.href);
  for (const [name, value] of Object.entries(query))
    if (value !== undefined) url.searchParams.set(name, String(value));
  const response = await fetch(url, {
    cache: 'no-store',
    signal: AbortSignal.timeout(TIMEOUT_MS),
    headers: { ...tokenHeaders(), ...(body && { 'Content-Type': 'application/json' }) },
    ...(body && { method: 'POST', body: JSON.stringify(body) }),
  }).catch((cause: unknown) => {
    throw new Error('Calor does not answer.', { cause });
  });
  noteReply(response);
  const text = await response.text();
  if (!response.ok) throw new Error(refusalText(text, response));
  return text;
}

function member<T>(text: string, name: string): T {
  const found = (JSON.parse(text) as Partial<Record<string, T>>)[name];
  if (found === undefined) throw new Error(`The API's reply has no "${name}".`);
  return found;
}

export async function listStacks(project: string, query: Query): Promise<Stack[]> {
  return member(await request([project, 'stacks'], query), 'stacks');
}

/** By the list, since the API's redirect names a host that a page behind a proxy may not ask. */
export async function findStack(project: string, name: string): Promise<StackRef> {
  const [stack] = await listStacks(project, { name });
  if (!stack) throw new Error(`The project "${project}" has no stack named "${name}".`);
  return { name, id: stack.id };
}

/** Users' values are read with Calor's own parser, which keeps every digit and the order of keys. */
export class StackClient {
  constructor(
    readonly project: string,
    readonly ref: StackRef,
  ) {}

  async state(): Promise<Stack> {
    return member(await this.#ask([], { resolve_outputs: false }), 'stack');
  }

  async resources(): Promise<Resource[]> {
    return member(await this.#ask(['resources'], { nested_depth: EVERY_LEVEL }), 'resources');
  }

  async events(query: Query): Promise<StackEvent[]> {
    return member(await this.#ask(['events'], { nested_depth: EVERY_LEVEL, ...query }), 'events');
  }

  async resource(name: string, reveal?: true): Promise<ResourceDetail> {
    const text = await this.#ask(['resources', name], { reveal });
    const exact = parseJson(text);
    return {
      ...member<ResourceDetail>(text, 'resource'),
      properties: follow(exact, ['resource', 'properties']) ?? null,
      attributes: follow(exact, ['resource', 'attributes']) ?? null,
    };
  }

  async outputs(): Promise<Output[]> {
    const text = await this.#ask([], { reveal: false });
    const exact = parseJson(text);
    const { outputs = [] } = member<{ outputs?: Output[] }>(text, 'stack');
    return outputs.map((output, index) => ({
      ...output,
      value: follow(exact, ['stack', 'outputs', BigInt(index), 'output_value']) ?? null,
    }));
  }

  /** In clear. */
  async output(key: string): Promise<Value> {
    return follow(parseJson(await this.#ask(['outputs', key])), ['output', 'output_value']) ?? null;
  }

  async template(): Promise<Value> {
    return parseJson(await this.#ask(['template']));
  }

  async files(): Promise<ReadonlyMap<string, Value>> {
    const files = parseJson(await this.#ask(['files']));
    return isMap(files) ? files : new Map();
  }

  /** Those of the latest operation, at every level. */
  async executions(): Promise<Execution[]> {
    return member(await request([this.project, 'traces', this.ref.id]), 'executions');
  }

  async cancel({ rollback }: { readonly rollback: boolean }): Promise<void> {
    await this.#ask(['actions'], {}, { [rollback ? 'cancel' : 'cancel_without_rollback']: null });
  }

  async clearHook(resource: string, hook: string): Promise<void> {
    await this.#ask(['resources', resource, 'signal'], {}, { unset_hook: hook });
  }

  #ask(below: readonly string[], query?: Query, body?: object): Promise<string> {
    return request([this.project, 'stacks', this.ref.name, this.ref.id, ...below], query, body);
  }
}
