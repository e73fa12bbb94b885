// Finds out whether a file in the inbox is a part of another upload, and so no stack of its own.
import pMap from 'p-map';
import { Refusal } from '../../shared/protocol/refusal.ts';
import { Diagnostics } from '../../shared/values/diagnostics.ts';
import { decodeText, readDocument } from '../../shared/syntax/document.ts';
import { isUrl, joinReference } from '../../shared/template/files.ts';
import type { SyntaxNode } from '../../shared/syntax/syntax.ts';

const DOCUMENT = /\.(?:yaml|yml|json|template)$/i;
const PARALLEL_READS = 16;

function textsIn(node: SyntaxNode): string[] {
  if (node.kind === 'map') return [...node.entries.values()].flatMap((entry) => textsIn(entry.node));
  if (node.kind === 'list') return node.items.flatMap(textsIn);
  return typeof node.value === 'string' ? [node.value] : [];
}

/** Templates, environments and manifests all name a file by a text of its own. */
function namedBy(file: string, bytes: Uint8Array): string[] {
  const ignored = new Diagnostics();
  const root = ignored.attempt(() => readDocument(file, decodeText(file, bytes), ignored));
  return (root ? textsIn(root) : [])
    .filter((text) => DOCUMENT.test(text) && !isUrl(text))
    .map((text) => joinReference(file, text))
    .filter((path) => !/^(?:\/|\.\.\/)|[\\\p{Cc}]/u.test(path));
}

/** One of `files`, or of those that they lead to, which names `part`. */
export async function userOf(
  part: string,
  files: readonly string[],
  read: (path: string) => Promise<Uint8Array | undefined>,
): Promise<string | undefined> {
  const seen = new Set([part]);
  const namesIn = async (file: string): Promise<string[]> => {
    const bytes = await read(file).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
    });
    return bytes ? namedBy(file, bytes) : [];
  };
  for (let next = files; next.length > 0;) {
    const batch = [...new Set(next)].filter((file) => DOCUMENT.test(file) && !seen.has(file));
    for (const file of batch) seen.add(file);
    const named = await pMap(batch, namesIn, { concurrency: PARALLEL_READS });
    const user = batch.find((_file, index) => named[index]?.includes(part));
    if (user) return user;
    next = named.flat();
  }
  return undefined;
}
