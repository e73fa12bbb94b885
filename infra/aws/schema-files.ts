import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SCHEMA_FILES, type Extent } from '../../shared/builtins/aws/schemas/packed-files.ts';
import { packedIndex } from '../../shared/builtins/aws/schemas/packed.ts';

/** Writes the files that the functions read AWS's schemas from. */
export function writeSchemaFiles(folder: string): void {
  const extents: [string, Extent][] = [];
  const schemas: Uint8Array[] = [];
  let start = 0;
  for (const [type, text] of packedIndex()) {
    const schema = Buffer.from(text, 'base64');
    extents.push([type, [start, schema.length]]);
    schemas.push(schema);
    start += schema.length;
  }
  writeFileSync(join(folder, SCHEMA_FILES.index), JSON.stringify(extents));
  writeFileSync(join(folder, SCHEMA_FILES.data), Buffer.concat(schemas));
}
