// Reading the user's files.
import { readFile, stat } from 'node:fs/promises';
import { sep } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { messageOf, mistake } from '../../shared/values/diagnostics.ts';
import { decodeText } from '../../shared/syntax/document.ts';
import { withoutFileScheme } from '../../shared/template/files.ts';
import { LIMITS } from '../../shared/values/limits.ts';

/** No encoding that is read takes more for one character. */
const MOST_BYTES_A_CHARACTER = 3;

/** `undefined` if there is no such file. Messages call it `name`. */
export async function readIfThere(
  path: string,
  name = path,
  limit: number = LIMITS.fileSize,
): Promise<string | undefined> {
  let bytes: Uint8Array;
  try {
    if ((await stat(path)).size > limit * MOST_BYTES_A_CHARACTER)
      throw new Error(`it is past the limit of ${limit} characters`);
    bytes = await readFile(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ENOTDIR') return undefined;
    const cause = code === 'EISDIR' ? 'it is a folder' : messageOf(error);
    throw mistake('unreadable-file', `The file cannot be read: ${cause}`, { file: name, line: 1, column: 1 });
  }
  return decodeText(name, bytes);
}

/** A file that is named on the command line, where `-` is standard input. */
export async function readArgument(argument: string, limit?: number): Promise<string> {
  const path = withoutFileScheme(argument);
  const text =
    path === '-' ? decodeText(path, await buffer(process.stdin)) : await readIfThere(path, path, limit);
  if (text !== undefined) return text;
  const hint = path.includes('\\') && sep === '/' ? 'Write "/" between folders, not a backslash' : undefined;
  throw mistake('missing-file', `There is no file "${path}"`, undefined, hint);
}
