import { Diagnostics, isTemplateError, mistake } from '../values/diagnostics.ts';
import { looksLikeJson, readJson } from './json.ts';
import { LIMITS } from '../values/limits.ts';
import type { SyntaxNode } from './syntax.ts';
import { readYaml } from './yaml.ts';

/** A file's text with no byte order mark and only `\n` between lines. */
export function normalizeText(text: string): string {
  return text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
}

/**
 * Reads a template or an environment: as JSON if it is JSON, otherwise as YAML. Throws a `TemplateError`
 * if it is neither, and adds other mistakes to `diagnostics`.
 */
export function readDocument(file: string, rawText: string, diagnostics: Diagnostics): SyntaxNode {
  if (rawText.length > LIMITS.fileSize) {
    const at = { file, line: 1, column: 1 };
    throw mistake('limit', `The file is past the limit of ${LIMITS.fileSize} characters`, at);
  }
  const text = normalizeText(rawText);
  if (looksLikeJson(text)) {
    try {
      const found = new Diagnostics(diagnostics.isLegacy);
      const root = readJson(file, text, found, { isLax: !found.isLegacy });
      diagnostics.add(found.list);
      return root;
    } catch (error) {
      if (!isTemplateError(error) || error.diagnostics[0]?.code === 'limit') throw error;
    }
  }
  return readYaml(file, text, diagnostics);
}

/** The text of a file as an editor saved it: UTF-8, or UTF-16 with or without a byte order mark. */
export function decodeText(file: string, bytes: Uint8Array): string {
  const [first, second] = bytes;
  let encoding = 'utf-8';
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) encoding = 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) encoding = 'utf-16be';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const good = new TextDecoder(encoding).decode(bytes).split('\uFFFD', 1)[0] ?? '';
    const at = { file, line: good.split('\n').length, column: good.length - good.lastIndexOf('\n') };
    throw mistake('encoding', `The file is not valid ${encoding.toUpperCase()} text`, at, 'Save it as UTF-8');
  }
}
