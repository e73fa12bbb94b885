// What lies outside Calor, for the release that writes the kept stores and for the tests that open them.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { ActionContext, Plugin } from 'calor-engine';

export type Disks = Record<string, { owner: string; label: string; size: number }>;

/** A plugin with real actions, as the manual of 0.1.0 teaches. `reply` may hold back the end of a call. */
export function diskPlugin(disks: Disks, reply = async (_call: string) => {}): Plugin {
  async function put(verb: string, id: string, { owner, properties }: ActionContext) {
    const [label, size] = [properties.string('label')!, properties.number('size')!];
    if (size === properties.number('refuses')) throw new Error(`no disk of size ${size} is left`);
    disks[id] = { owner, label, size };
    await reply(`${verb} ${label} ${size}`);
    return { done: true, state: { id }, attributes: { device: `/dev/${id}` } } as const;
  }
  function existing({ physicalId, state }: ActionContext): string {
    if (!physicalId || !disks[physicalId]) throw new Error(`there is no disk ${physicalId}`);
    if ((state as { id: string }).id !== physicalId) throw new Error('the state was lost');
    return physicalId;
  }
  return {
    name: 'disks',
    resources: [
      {
        type: 'Example::Disk',
        properties: {
          label: { type: 'string', required: true },
          size: { type: 'integer', required: true, update: 'in-place' },
          refuses: { type: 'integer', update: 'in-place' },
        },
        attributes: { device: { type: 'string' } },
        async create(context) {
          // A create that is repeated with another token leaves a second disk.
          const physicalId = `disk-${context.token.slice(-12)}`;
          return { ...(await put('create', physicalId, context)), physicalId };
        },
        update: (context) => put('update', existing(context), context),
        async delete({ physicalId = '', properties }) {
          await reply(`delete ${properties.string('label')}`);
          delete disks[physicalId];
          return { done: true };
        },
        snapshot: (context) => ({ done: true, state: { size: disks[existing(context)]!.size } }),
        restore(context) {
          disks[existing(context)]!.size = (context.snapshot as { size: number }).size;
          return { done: true };
        },
      },
    ],
  };
}

export interface Account {
  parameters: Record<string, { Type: string; Value: string; Tags: object[] }>;
  objects: Record<string, Buffer>;
}

function answer({ parameters }: Account, call: string, input): object {
  const name = input.Name ?? input.ResourceId;
  if (call === 'PutParameter') {
    if (parameters[name] && !input.Overwrite) return { __type: 'ParameterAlreadyExists' };
    parameters[name] = { Type: input.Type, Value: input.Value, Tags: input.Tags ?? parameters[name].Tags };
    return {};
  }
  const parameter = parameters[name];
  if (name && !parameter) return { __type: 'ParameterNotFound' };
  switch (call) {
    case 'GetParameter':
      return { Parameter: { ...parameter, Name: name, ARN: `arn:aws:ssm:::parameter/${name}` } };
    case 'ListTagsForResource':
      return { TagList: parameter.Tags };
    case 'DescribeParameters':
      return { Parameters: [] };
    case 'DeleteParameter':
      delete parameters[name];
      return {};
    default:
      return { __type: 'UnknownOperationException', message: `The fake has no ${call}` };
  }
}

function answerS3(
  { objects }: Account,
  method: string,
  url: URL,
  body: Buffer,
): [number, Uint8Array | string] {
  const key = url.pathname.split('/').slice(2).join('/');
  if (method === 'PUT') objects[key] = body;
  if (method === 'DELETE') delete objects[key];
  if (method !== 'GET') return [200, ''];
  if (key in objects) return [200, objects[key]];
  if (key) return [404, '<Error><Code>NoSuchKey</Code></Error>'];
  const keys = Object.keys(objects).filter((each) => each.startsWith(url.searchParams.get('prefix') ?? ''));
  const contents = keys.sort().map((each) => `<Contents><Key>${each}</Key></Contents>`);
  return [200, `<ListBucketResult>${contents.join('')}</ListBucketResult>`];
}

export const clientConfig = (endpoint: string) => ({
  endpoint,
  region: 'us-east-1',
  forcePathStyle: true,
  credentials: { accessKeyId: 'test', secretAccessKey: 'test' },
});

/** Enough of Parameter Store and S3, on loopback. */
export async function startAws(account: Account) {
  const server = createServer((request, response) => {
    void buffer(request).then((body) => {
      const call = request.headers['x-amz-target']?.toString().split('.')[1];
      if (call) {
        const reply = answer(account, call, JSON.parse(body.toString()));
        return response.writeHead('__type' in reply ? 400 : 200).end(JSON.stringify(reply));
      }
      const [status, content] = answerS3(account, request.method!, new URL(request.url!, endpoint), body);
      return response.writeHead(status).end(content);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { endpoint, stop: () => server.close().closeAllConnections() };
}
