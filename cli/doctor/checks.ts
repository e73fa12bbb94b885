// Runs two small stacks, which make nothing in any cloud, through every path of a deployment.
import { randomBytes } from 'node:crypto';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as v from 'valibot';
import { cloudS3 } from '../../infra/local/clouds.ts';
import { LARGEST_DIRECT_BODY } from '../../lambdas/http/protocol.ts';
import { resultKey } from '../../lambdas/inbox/uploads.ts';
import { PROJECT_NAME } from '../../shared/engine/api/project.ts';
import { messageOf } from '../../shared/values/diagnostics.ts';
import { isList } from '../../shared/values/values.ts';
import { unlessMissing, type StackApi } from '../common/api.ts';
import { exchange, segment } from '../common/http.ts';
import { member, read } from '../common/replies.ts';
import type { Session } from '../common/session.ts';

const PATIENCE_SECONDS = 60;
/** S3's notifications can take over a minute. */
const UPLOAD_SECONDS = 120;
const POLL_MS = 500;

const HOT = 'heat_template_version: 2021-04-16\n';
/** Its name has to be escaped in a URL. */
const HANDLE = 'handle é?';
const TEMPLATE = `${HOT}resources:
  "${HANDLE}": {type: OS::Heat::WaitConditionHandle}
  wait: {type: OS::Heat::WaitCondition, properties: {handle: {get_resource: "${HANDLE}"}, timeout: 600}}
  nested: {type: inner.yaml}
`;
const INNER = `${HOT}resources: {secret: {type: OS::Heat::RandomString}}\n`;

const REVEALED = { query: { reveal: true } };

const deploymentReply = v.object({
  project: v.string(),
  region: v.nullish(v.string()),
  inbox: v.nullish(v.string()),
});
const uploadResult = v.pipe(v.string(), v.parseJson(), v.object({ state: v.string(), message: v.string() }));

/** Gives why it was skipped, or throws what is wrong. */
type Check = () => Promise<string | void>;

interface InboxClient {
  put(key: string, text: string): Promise<unknown>;
  get(key: string): Promise<string | undefined>;
  remove(key: string): Promise<unknown>;
}

async function inboxClient(inbox: string, region: string | undefined): Promise<InboxClient> {
  if (!inbox.startsWith('s3://')) {
    const path = (key: string): string => join(inbox, key);
    return {
      put: (key, text) =>
        mkdir(dirname(path(key)), { recursive: true }).then(() => writeFile(path(key), text)),
      get: (key) => readFile(path(key), 'utf8'),
      remove: (key) => rm(path(key)),
    };
  }
  const { DeleteObjectCommand, GetObjectCommand, PutObjectCommand } = await import('@aws-sdk/client-s3');
  const [s3, Bucket] = [await cloudS3(region), inbox.slice('s3://'.length)];
  return {
    put: (Key, Body) => s3.send(new PutObjectCommand({ Bucket, Key, Body })),
    get: async (Key) => (await s3.send(new GetObjectCommand({ Bucket, Key }))).Body?.transformToString(),
    remove: (Key) => s3.send(new DeleteObjectCommand({ Bucket, Key })),
  };
}

export class Doctor {
  readonly #name = `calor-doctor-${randomBytes(4).toString('hex')}`;
  readonly #uploaded = `${this.#name}-upload`;
  #stack: StackApi | undefined;

  constructor(private readonly session: Session) {}

  /** In order. The last removes whatever the others made. */
  checks(): [title: string, check: Check][] {
    const withStack =
      (check: (stack: StackApi) => Promise<void>): Check =>
      async () =>
        this.#stack ? check(this.#stack) : 'there is no stack';
    return [
      ['Create a stack through the API', () => this.#create()],
      ['Signal it with no credentials, and see it complete', withStack((stack) => this.#signal(stack))],
      ['Read its trace', withStack(() => this.#until(PATIENCE_SECONDS, () => this.#trace()))],
      ['Send and read a body too large for Lambda', withStack((stack) => this.#transfer(stack))],
      ['Deploy by upload', () => this.#upload()],
      ['Delete the stacks', () => this.#delete()],
    ];
  }

  async #create(): Promise<void> {
    const body = { template: TEMPLATE, files: { 'inner.yaml': INNER } };
    const stack = (this.#stack = await this.session.api.create(this.#name, body));
    await this.#until(PATIENCE_SECONDS, async () => {
      const statuses = new Map(
        (await stack.resources(0)).map((one) => [one.resource_name, one.resource_status]),
      );
      if (statuses.get('nested') !== 'CREATE_COMPLETE' || statuses.get('wait') !== 'CREATE_IN_PROGRESS')
        throw new Error(`Its resources are ${[...statuses].map((entry) => entry.join(': ')).join(', ')}`);
    });
  }

  async #signal(stack: StackApi): Promise<void> {
    const url = member(
      await stack.call('GET', `/resources/${segment(HANDLE)}`, REVEALED),
      'resource',
      'attributes',
      'endpoint',
    );
    if (typeof url !== 'string') throw new Error('The handle has no URL');
    const { signal } = this.session;
    const { status, text } = await exchange(
      new URL(url),
      { method: 'POST', body: '{"status": "SUCCESS"}' },
      { signal },
    );
    if (status !== 200) throw new Error(`The signal URL answered ${status}: ${text.slice(0, 200)}`);
    await this.#reach(stack, 'CREATE_COMPLETE');
  }

  async #trace(): Promise<void> {
    const executions = member(await this.session.api.call('GET', `/traces/${this.#name}`), 'executions');
    if (!isList(executions) || !executions.some((one) => member(one, 'resource') === 'secret'))
      throw new Error("It lacks the nested stack's execution");
  }

  async #transfer(stack: StackApi): Promise<void> {
    const large = 'x'.repeat(LARGEST_DIRECT_BODY + 1);
    await stack.call('PATCH', '', { body: { files: { large } } });
    if (member(await stack.call('GET', '/files', REVEALED), 'large') !== large)
      throw new Error('It came back changed');
    await this.#reach(stack, 'UPDATE_COMPLETE');
  }

  async #upload(): Promise<string | void> {
    const { project, inbox, region } = read(
      deploymentReply,
      member(await this.session.api.call('GET', '/deployment'), 'deployment'),
    );
    if (!inbox) return 'this host has no inbox';
    const isHere = ['127.0.0.1', 'localhost'].includes(this.session.options.endpoint?.hostname ?? '');
    if (!inbox.startsWith('s3://') && !isHere) return 'its inbox is a folder on another machine';
    if (!PROJECT_NAME.test(project)) throw new Error('The API did not name the project');
    const client = await inboxClient(inbox, region ?? undefined);
    const key = `${project}/${this.#uploaded}.yaml`;
    await client.put(key, INNER);
    try {
      await this.#until(UPLOAD_SECONDS, async () => {
        const { state, message } = v.parse(uploadResult, await client.get(resultKey(key)));
        if (state !== 'succeeded') throw new Error(`Its result is "${state}": ${message}`);
      });
    } finally {
      await client.remove(key);
    }
  }

  async #delete(): Promise<void> {
    for (const name of [this.#name, this.#uploaded]) {
      const stack = await this.session.api.stack(name).catch(unlessMissing);
      await stack?.call('DELETE');
      if (stack) await this.#reach(stack, 'DELETE_COMPLETE');
    }
  }

  #reach(stack: StackApi, wanted: string): Promise<void> {
    return this.#until(PATIENCE_SECONDS, async () => {
      const { stack_status, stack_status_reason } = await stack.state();
      if (stack_status !== wanted)
        throw new Error(`${stack.name} is ${stack_status}: ${stack_status_reason}`);
    });
  }

  async #until(seconds: number, check: () => Promise<void>): Promise<void> {
    for (const deadline = Date.now() + seconds * 1000; ; await this.session.pause(POLL_MS)) {
      try {
        return await check();
      } catch (cause) {
        if (Date.now() > deadline) throw new Error(`After ${seconds} s: ${messageOf(cause)}`, { cause });
      }
    }
  }
}
