// The packed schemas, as part of the code, so that any bundler can take the library whole.
// In the Lambdas' build, packed-files.ts stands in for this module.
import { PACKED_SCHEMAS } from './generated.ts';

let lines: ReadonlyMap<string, string> | undefined;

/** Its keys are the types. */
export function packedIndex(): ReadonlyMap<string, string> {
  return (lines ??= new Map(
    PACKED_SCHEMAS.trim()
      .split('\n')
      .map((line) => [line.slice(0, line.indexOf(' ')), line.slice(line.indexOf(' ') + 1)]),
  ));
}

/** Deflated JSON. */
export function packedSchema(type: string): Uint8Array | undefined {
  const text = packedIndex().get(type);
  return text === undefined ? undefined : Buffer.from(text, 'base64');
}
