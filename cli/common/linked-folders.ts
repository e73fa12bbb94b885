// A reference is resolved by its text, but on a disk `..` from a linked folder leads out of the link's target.
import { realpath } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { mentionedFiles } from '../../shared/check/mentions.ts';
import { mistake } from '../../shared/values/diagnostics.ts';
import { isTemplateName, isUrl, joinReference } from '../../shared/template/files.ts';

const realOrAbsent = (path: string): Promise<string | undefined> => realpath(path).catch(() => undefined);

/** The path with its folder's links followed, which is how it looks from inside that folder. */
export async function inRealFolder(path: string): Promise<string> {
  return join((await realOrAbsent(dirname(path))) ?? resolve(dirname(path)), basename(path));
}

/** Refuses a reference of a nested template that names one file by its text, and another on the disk. */
export async function checkLinkedReferences(
  folder: string,
  files: ReadonlyMap<string, string>,
): Promise<void> {
  for (const [file, text] of files) {
    if (isUrl(file) || !isTemplateName(file) || !text.includes('..')) continue;
    const path = resolve(folder, file);
    const real = await inRealFolder(path);
    for (const { reference, at } of real === path ? [] : mentionedFiles(file, text)) {
      const onDisk = await realOrAbsent(resolve(dirname(real), joinReference('', reference)));
      if (!onDisk || onDisk === (await realOrAbsent(resolve(folder, joinReference(file, reference)))))
        continue;
      const message = `"${reference}" is ambiguous: this template is reached through a symbolic link to a folder`;
      throw mistake('linked-folder', message, at, `Name the template by its real path, ${real}`);
    }
  }
}
