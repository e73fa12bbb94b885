import { decodeText } from '../../shared/syntax/document.ts';
import { parseWrittenJson, REQUEST_BOUNDS } from '../../shared/syntax/json.ts';
import type { Value } from '../../shared/values/values.ts';
import { ApiError, badRequest } from './errors.ts';

/** Bytes in a body that holds no template: a signal, an action. */
export const SMALL_BODY = 1024 * 1024;

const BODY = '<request body>';

function checkSize(bytes: number, limit: number): void {
  if (bytes > limit)
    throw new ApiError(
      413,
      'RequestLimitExceeded',
      `The request's body is past the limit of ${limit} bytes.`,
    );
}

function cutShort(): never {
  throw badRequest("The request's body was cut short.");
}

export async function readBytes(request: Request, limit: number): Promise<Uint8Array> {
  const length = Number(request.headers.get('Content-Length'));
  checkSize(length, limit);
  // HTTP ends a body at its stated length, so it needs no stream, which is slow to set up.
  if (length > 0) {
    const whole = new Uint8Array(await request.arrayBuffer().catch(cutShort));
    checkSize(whole.length, limit);
    return whole;
  }
  const reader = (request.body as ReadableStream<Uint8Array> | null)?.getReader();
  const chunks: Uint8Array[] = [];
  let size = 0;
  while (reader) {
    const { done, value } = await reader.read().catch(cutShort);
    if (done) break;
    size += value.length;
    checkSize(size, limit);
    chunks.push(value);
  }
  return Buffer.concat(chunks);
}

/** Reads JSON whatever the content type says, because curl's default is a form's. An empty body is null. */
export async function readBody(request: Request, limit = SMALL_BODY): Promise<Value> {
  return parseBody(await readBytes(request, limit), limit);
}

export function parseBody(bytes: Uint8Array, limit = SMALL_BODY): Value {
  checkSize(bytes.length, limit);
  const text = decodeText(BODY, bytes);
  return text.trim() === ''
    ? null
    : parseWrittenJson(text, BODY, limit > SMALL_BODY ? REQUEST_BOUNDS : undefined);
}
