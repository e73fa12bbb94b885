// The folder that an import writes. Templates may hold secrets too, so all of it is the user's alone.
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/** Gives a way to take it back. */
export async function writeFolder(
  folder: string,
  files: ReadonlyMap<string, string>,
): Promise<() => Promise<void>> {
  const made = await mkdir(folder, { recursive: true, mode: 0o700 });
  if ((await readdir(folder)).length > 0)
    throw new Error(`${folder} is not empty. Name another folder with --out`);
  const written: string[] = [];
  const undo = async (): Promise<void> => {
    for (const path of made === undefined ? written : [made])
      await rm(path, { recursive: true, force: true });
  };
  try {
    for (const [name, text] of files) {
      await writeFile(join(folder, name), text, { flag: 'wx', mode: 0o600 });
      written.push(join(folder, name));
    }
  } catch (error) {
    await undo();
    throw error;
  }
  return undo;
}
