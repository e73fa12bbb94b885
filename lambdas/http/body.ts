import { decodeText } from '../../shared/syntax/document.ts';
import { parseWrittenJson, REQUEST_BOUNDS } from '../../shared/syntax/json.ts';
import type { Value } from '../../shared/values/values.ts';
import { ApiError, badRequest } from './errors.ts';

/** Bytes in a body that holds no template: a signal, an action. */
export const SMALL_BODY = 1024 * 1024;

const BODY = '<request body>';

export async function readBytes(request: Request, limit: number): Promise<Uint8Array> {
  const tooLarge = (): ApiError =>
    new ApiError(413, 'RequestLimitExceeded', `The request's body is past the limit of ${limit} bytes.`);
  if (Number(request.headers.get('Content-Length')) > limit) throw tooLarge();
  const reader = (request.body as ReadableStream<Uint8Array> | null)?.getReader();
  const chunks: Uint8Array[] = [];
  let size = 0;
  while (reader) {
    const { done, value } = await reader.read().catch(() => {
      throw badRequest("The request's body was cut short.");
    });
    if (done) break;
    size += value.length;
    if (size > limit) throw tooLarge();
    chunks.push(value);
  }
  return Buffer.concat(chunks);
}

/** Reads JSON whatever the content type says, because curl's default is a form's. An empty body is null. */
export async function readBody(request: Request, limit = SMALL_BODY): Promise<Value> {
  const text = decodeText(BODY, await readBytes(request, limit));
  return text.trim() === ''
    ? null
    : parseWrittenJson(text, BODY, limit > SMALL_BODY ? REQUEST_BOUNDS : undefined);
}
