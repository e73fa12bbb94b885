// Diagnostics as SARIF 2.1.0, for code scanning and editors.
import { isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import manifest from '../../package.json' with { type: 'json' };
import type { Diagnostic, Position } from '../../shared/values/diagnostics.ts';
import { isUrl } from '../../shared/template/files.ts';
import type { JsonObject } from '../../shared/values/values.ts';

function uriOf(file: string): string {
  if (isUrl(file)) return encodeURI(file);
  return isAbsolute(file) ? pathToFileURL(file).href : file.split(/[\\/]/).map(encodeURIComponent).join('/');
}

function locationOf({ file, line, column }: Position): JsonObject {
  const region = { startLine: line, startColumn: column };
  return { physicalLocation: { artifactLocation: { uri: uriOf(file) }, region } };
}

/** A result needs a place, so one that has none is put at the top of `template`. */
export function sarifOf(diagnostics: readonly Diagnostic[], template: string): JsonObject {
  const rules = [...new Set(diagnostics.map(({ code }) => code))].map((id) => ({ id }));
  const results = diagnostics.map(({ code, severity, message, hint, at, parents = [] }) => ({
    ruleId: code,
    level: severity,
    message: { text: hint === undefined ? message : `${message}. ${hint}` },
    locations: [locationOf(at ?? { file: template, line: 1, column: 1 })],
    relatedLocations: parents.flatMap((step, id) =>
      step.at ? [{ id, ...locationOf(step.at), message: { text: `In resource "${step.resource}"` } }] : [],
    ),
  }));
  const driver = { name: 'calor', version: manifest.version, rules };
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [{ tool: { driver }, columnKind: 'utf16CodeUnits', results }],
  };
}
