// The two calls of CloudFormation's Query API that cfn-init, cfn-hup and cfn-signal make. Those ask for JSON,
// and the AWS SDKs for XML. Any signature is ignored: the URL's token is the only credential.
import { naming } from '../../../shared/builtins/common/naming.ts';
import type { ResourceDetail, ServerCalls } from '../../../shared/engine/requests/server-calls.ts';
import { jsonText } from '../../../shared/values/text.ts';
import { fromJs } from '../../../shared/values/values.ts';
import { readBytes } from '../../http/body.ts';
import { ApiError, usersMistake } from '../../http/errors.ts';
import { rootRoute, type Call, type Route } from '../common/route.ts';

const LARGEST_FORM = 16 * 1024;
const LONGEST_UNIQUE_ID = 64;
const NAMESPACE = 'http://cloudformation.amazonaws.com/doc/2010-05-15/';

type Tree = string | Date | undefined | { readonly [name: string]: Tree };

function xml(tree: Tree): string {
  if (tree instanceof Date) return tree.toISOString();
  if (typeof tree === 'string')
    return tree
      .replace(/[<>&]/g, (sign) => `&#${sign.charCodeAt(0)};`)
      .replace(/[^\P{Cc}\t\n]|\p{Cs}/gu, '\uFFFD');
  return Object.entries(tree ?? {})
    .map(([name, member]) => (member === undefined ? '' : `<${name}>${xml(member)}</${name}>`))
    .join('');
}

function json(tree: Tree): string {
  return JSON.stringify(tree, function (this: Record<string, Tree>, name, value: unknown) {
    const member = this[name];
    return member instanceof Date ? member.getTime() / 1000 : value;
  });
}

function respond(status: number, wantsJson: boolean, root: string, tree: Tree): Response {
  const body = wantsJson
    ? json(status === 200 ? { [root]: tree } : tree)
    : `<${root} xmlns="${NAMESPACE}">${xml(tree)}</${root}>`;
  const type = wantsJson ? 'application/json' : 'text/xml';
  const headers = {
    'Content-Type': `${type}; charset=utf-8`,
    'X-Content-Type-Options': 'nosniff',
    'Cache-Control': 'no-store',
  };
  return new Response(body, { status, headers });
}

function detailTree(detail: ResourceDetail): Tree {
  return {
    StackName: detail.stackName,
    StackId: detail.stackReference,
    LogicalResourceId: detail.name,
    PhysicalResourceId: detail.physicalId,
    ResourceType: detail.type,
    LastUpdatedTimestamp: new Date(detail.updatedAt),
    ResourceStatus: `${detail.action}_${detail.status}`,
    ResourceStatusReason: detail.reason,
    Metadata: jsonText(detail.metadata, { portable: true }),
  };
}

async function perform(stack: ServerCalls, form: URLSearchParams): Promise<Tree> {
  const field = (name: string): string => {
    const value = form.get(name);
    if (!value) throw new ApiError(400, 'MissingParameter', `The request must have ${name}.`);
    return value;
  };
  const action = field('Action');
  if (action === 'DescribeStackResource') {
    const detail = await stack.describe(field('StackName'), field('LogicalResourceId'));
    return { DescribeStackResourceResult: { StackResourceDetail: detailTree(detail) } };
  }
  if (action !== 'SignalResource')
    throw new ApiError(400, 'InvalidAction', 'This URL takes only DescribeStackResource and SignalResource.');
  if (field('UniqueId').length > LONGEST_UNIQUE_ID)
    throw new ApiError(400, 'ValidationError', `UniqueId has at most ${LONGEST_UNIQUE_ID} characters.`);
  const signal = {
    UniqueId: field('UniqueId'),
    Status: field('Status'),
    Reason: `Signal from ${field('UniqueId')}`,
  };
  await stack.signal(field('StackName'), field('LogicalResourceId'), fromJs(signal));
  return {};
}

async function answer(call: Call): Promise<Response> {
  const { request, url, engine } = call;
  const posted = Buffer.from(await readBytes(request, LARGEST_FORM)).toString();
  const form = new URLSearchParams([...url.searchParams, ...new URLSearchParams(posted)]);
  const wantsJson =
    form.get('ContentType') === 'JSON' || request.headers.get('Accept') === 'application/json';
  let stack: ServerCalls | undefined;
  try {
    stack = await engine.serverCalls(call.segment('stack_id'), call.segment('token'));
    const result = await perform(stack, form);
    return respond(200, wantsJson, `${form.get('Action')}Response`, result);
  } catch (error) {
    const mistake = usersMistake(error);
    if (!mistake) throw error;
    const Code = error instanceof ApiError ? error.type : 'ValidationError';
    return respond(stack ? 400 : 404, wantsJson, 'ErrorResponse', {
      Error: { Type: 'Sender', Code, Message: mistake.message },
    });
  }
}

export const cfnHelperRoutes: readonly Route[] = (['GET', 'POST'] as const).map((method) =>
  rootRoute({
    id: `${method.toLowerCase()}CloudFormationCall`,
    method,
    path: `/v1/signal/{stack_id}/${naming.stackUrlSegment}/{token}`,
    summary:
      "CloudFormation's DescribeStackResource and SignalResource, for one stack. The URL's token is the only credential.",
    handle: async (call) => ({ response: await answer(call) }),
  }),
);
