import manifest from '../../../package.json' with { type: 'json' };
import type { Fields } from '../../http/fields.ts';
import type { Route } from './route.ts';

export const VERSION: string = manifest.version;

const TEXT = { type: 'string' };

const ERROR = {
  type: 'object',
  required: ['code', 'title', 'error'],
  properties: {
    code: { type: 'integer' },
    title: TEXT,
    explanation: TEXT,
    error: {
      type: 'object',
      required: ['type', 'message'],
      properties: { type: TEXT, message: TEXT, diagnostics: { type: 'array', items: { type: 'object' } } },
    },
  },
};

const FAILURE_REFERENCE = { $ref: '#/components/schemas/Failure' };

const FAILURE = {
  type: 'object',
  required: ['code', 'message', 'path'],
  properties: {
    code: TEXT,
    message: TEXT,
    path: { type: 'array', items: TEXT },
    at: {
      type: 'object',
      properties: { file: TEXT, line: { type: 'integer' }, column: { type: 'integer' } },
    },
    cause: FAILURE_REFERENCE,
    action: TEXT,
  },
};

function replySchema(member: Route['failureIn']): object {
  if (!member) return {};
  const item = { type: 'object', properties: { failure: FAILURE_REFERENCE } };
  return {
    type: 'object',
    properties: { [member]: member.endsWith('s') ? { type: 'array', items: item } : item },
  };
}

function json(schema: object): object {
  return { 'application/json': { schema } };
}

function requestBody(body: Fields | 'any'): object {
  if (body === 'any') return { content: json({}) };
  const fields = Object.entries(body);
  const required = fields.filter(([, field]) => field.required).map(([name]) => name);
  const properties = Object.fromEntries(fields.map(([name, field]) => [name, field.schema]));
  return { required: required.length > 0, content: json({ type: 'object', required, properties }) };
}

function operation({ id, path, summary, query = {}, body, status = 200, failureIn }: Route): object {
  const segments = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({
    name,
    in: 'path',
    required: true,
    schema: TEXT,
  }));
  const options = Object.entries(query).map(([name, { schema }]) => ({
    name,
    in: 'query',
    description: schema.description,
    schema,
  }));
  return {
    operationId: id,
    summary,
    parameters: [...segments, ...options],
    requestBody: body && requestBody(body),
    responses: {
      [status]: {
        description: summary,
        headers: status === 201 || status === 302 ? { Location: { schema: TEXT } } : undefined,
        content: status === 204 ? undefined : json(status === 501 ? ERROR : replySchema(failureIn)),
      },
      default: { description: 'An error.', content: json({ $ref: '#/components/schemas/Error' }) },
    },
  };
}

export function openApiDocument(routes: readonly Route[], base: string): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) (paths[route.path] ??= {})[route.method.toLowerCase()] = operation(route);
  return {
    openapi: '3.1.0',
    info: { title: 'Calor', version: VERSION, description: 'The OpenStack Orchestration API v1.' },
    servers: [{ url: base }],
    paths,
    components: { schemas: { Error: ERROR, Failure: FAILURE } },
  };
}
