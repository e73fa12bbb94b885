// From an uploaded template, manifest or zip to a request, with every file that it needs.
import { gatherFiles, type Fetch } from '../../shared/engine/requests/gather.ts';
import { Refusal } from '../../shared/protocol/refusal.ts';
import type { StackRequest } from '../../shared/protocol/requests.ts';
import type { Setup } from '../../shared/check/submission.ts';
import { mistake, TemplateError } from '../../shared/values/diagnostics.ts';
import { decodeText } from '../../shared/syntax/document.ts';
import { isUrl } from '../../shared/template/files.ts';
import type { StackIdentifier } from '../../shared/template/format.ts';
import { readManifest, type PlanManifest } from './manifest.ts';
import { readZip } from './zip.ts';

/** The engine checks the tree again, so this check only has to find the files. */
const GATHER_MS = 10_000;

/** Lets an environment's files be gathered when the template is at a URL. */
const NO_TEMPLATE = { file: '<template>', text: 'heat_template_version: 2021-04-16' };

export interface Uploaded {
  readonly file: string;
  readonly bytes: Uint8Array;
  /** Reads a file by its path from the project's folder. */
  beside(path: string): Promise<Uint8Array | undefined>;
}

/** The file in a zip that stands for the whole. */
function unzipped({ file, bytes }: Uploaded, stack: string): Uploaded {
  const files = readZip(file, bytes);
  const atTop = [...files.keys()].filter((name) => /^[^/]+\.(?:yaml|yml|json|template)$/.test(name));
  const named = ['calor', stack, 'template'].flatMap((stem) =>
    atTop.filter((name) => name.slice(0, name.lastIndexOf('.')) === stem),
  );
  const [entry = ''] = atTop.length === 1 ? atTop : named;
  const content = files.get(entry);
  if (content) return { file: entry, bytes: content, beside: async (path) => files.get(path) };
  const hint = `Put a manifest or the template at its top, as calor.yaml, ${stack}.yaml or template.yaml`;
  throw mistake('bad-zip', 'The zip does not say which file to deploy', { file, line: 1, column: 1 }, hint);
}

/** URLs are left for the engine, which knows the project's sources. */
function fetcher(uploaded: Uploaded): Fetch {
  return async (name) => {
    if (isUrl(name)) return undefined;
    if (/^(?:\/|\.\.(?:\/|$))|\\/.test(name))
      throw mistake('unreadable-file', `"${name}" is outside the upload's folder`);
    const bytes = await uploaded.beside(name);
    return bytes && decodeText(name, bytes);
  };
}

export async function requestFrom(
  setup: Setup,
  identifier: StackIdentifier & { readonly name: string },
  given: Uploaded,
): Promise<{ request: StackRequest; isBare: boolean } | PlanManifest> {
  const uploaded = given.file.endsWith('.zip') ? unzipped(given, identifier.name) : given;
  const fetch = fetcher(uploaded);
  const source = { file: uploaded.file, text: decodeText(uploaded.file, uploaded.bytes) };
  const manifest = readManifest(source);
  if (manifest && 'apply' in manifest) return manifest;
  const file = manifest?.template ?? source.file;
  const text = manifest ? await fetch(file) : source.text;
  if (text === undefined && !isUrl(file))
    throw new Refusal('invalid', `${source.file} names the template "${file}", which is not there`);
  const deadline = Date.now() + GATHER_MS;
  const { submission, checked } = await gatherFiles(
    setup,
    {
      ...manifest,
      template: text === undefined ? NO_TEMPLATE : { file, text },
      files: new Map(),
      relative: true,
    },
    fetch,
    { deploying: false, outOfTime: () => Date.now() > deadline },
    identifier,
  );
  // The engine could only call such a file missing.
  const unreadable = checked.diagnostics.filter(
    ({ code }) => code === 'encoding' || code === 'unreadable-file',
  );
  if (unreadable.length > 0) throw new TemplateError(unreadable);
  const request = { ...submission, template: text === undefined ? { url: file } : submission.template };
  return { request, isBare: !manifest && uploaded === given };
}
