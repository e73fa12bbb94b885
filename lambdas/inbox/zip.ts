import { unzipSync, type UnzipFileInfo } from 'fflate';
import { messageOf, isTemplateError, mistake } from '../../shared/values/diagnostics.ts';
import { LIMITS } from '../../shared/values/limits.ts';

/** Folders, and what macOS adds. */
const NOT_CONTENT = /\/$|^__MACOSX\/|(?:^|\/)\.DS_Store$/;

/** Some tools write UTF-8 names without saying so, and some write backslashes. */
function repaired(name: string): string {
  const reread = Buffer.from(name, 'latin1').toString();
  return (/^[^\u0100-\uFFFF]*$/.test(name) && !reread.includes('\uFFFD') ? reread : name).replaceAll(
    '\\',
    '/',
  );
}

/** A zip's files by path. If it holds one folder and nothing else, the paths start inside that. */
export function readZip(file: string, bytes: Uint8Array): Map<string, Uint8Array> {
  const at = { file, line: 1, column: 1 };
  const total = { files: 0, bytes: 0 };
  const filter = ({ name, size, originalSize }: UnzipFileInfo): boolean => {
    if (NOT_CONTENT.test(name)) return false;
    total.bytes += Math.max(size, originalSize);
    if (++total.files > LIMITS.bundleFiles)
      throw mistake('limit', `The zip is past the limit of ${LIMITS.bundleFiles} files`, at);
    if (total.bytes > LIMITS.bundleSize)
      throw mistake('limit', `The zip's files are past the limit of ${LIMITS.bundleSize} bytes`, at);
    return true;
  };
  try {
    const files = Object.entries(unzipSync(bytes, { filter })).map(
      ([name, content]) => [repaired(name), content] as const,
    );
    const folder = /^[^/]*\//.exec(files[0]?.[0] ?? '')?.[0] ?? '';
    const start = files.every(([name]) => name.startsWith(folder)) ? folder.length : 0;
    return new Map(files.map(([name, content]) => [name.slice(start), content]));
  } catch (error) {
    throw isTemplateError(error)
      ? error
      : mistake('bad-zip', `The zip cannot be read: ${messageOf(error)}`, at);
  }
}
