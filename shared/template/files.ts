import { mistake, type Position } from '../values/diagnostics.ts';

/** The files of a stack tree, by name. */
export interface Files {
  /** Whether names are paths that references are relative to, as on a disk. */
  readonly relative: boolean;
  /** Identifies a file's content; `undefined` if there is no such file. */
  digest(name: string): string | undefined;
  text(name: string): string | undefined;
  /** See `Source`. */
  isLegacy(name: string): boolean;
}

export function isUrl(name: string): boolean {
  return /^[a-z][a-z\d+.-]*:\/\//i.test(name);
}

/** Whether a resource type names a provider template. */
export function isTemplateName(type: string): boolean {
  return /\.(?:ya?ml|json|template)$/i.test(type) || isUrl(type);
}

/** `content` identifies a file's text, which may mean something else once it is sent again. */
export function readingDigest(content: string | undefined, isLegacy: boolean): string | undefined {
  return isLegacy ? content : content?.concat('+');
}

/** The AWS CLI writes a relative path as `file://PATH`. */
export function withoutFileScheme(name: string): string {
  return name.replace(/^fileb?:\/\/(?!\/)/i, '');
}

/** A reference as seen from the file `referrer`, which is a path or a URL. It may have Windows' backslashes. */
export function joinReference(referrer: string, written: string): string {
  if (isUrl(withoutFileScheme(written))) return written;
  const reference = withoutFileScheme(written).replaceAll('\\', '/');
  const origin = /^[^/]*:\/\/[^/]*/.exec(referrer)?.[0] ?? '';
  const base = origin ? referrer.slice(origin.length).replace(/\?.*/, '') || '/' : referrer;
  const path = reference.startsWith('/') ? reference : base.slice(0, base.lastIndexOf('/') + 1) + reference;
  const isAbsolute = path.startsWith('/');
  const kept: string[] = [];
  for (const segment of path.split('/')) {
    if (segment === '..' && kept.length > 0 && kept.at(-1) !== '..') kept.pop();
    else if (segment !== '.' && segment !== '' && !(segment === '..' && isAbsolute)) kept.push(segment);
  }
  return origin + (isAbsolute ? '/' : '') + kept.join('/');
}

/** The name of the file that `referrer` means. Heat's clients send each file under the name written. */
export function resolveFile(files: Files, referrer: string, reference: string): string {
  if (files.relative) return joinReference(referrer, reference);
  return isUrl(referrer) && files.digest(reference) === undefined
    ? joinReference(referrer, reference)
    : reference;
}

export function missingFile(noun: string, name: string, at?: Position): Error {
  const hint = /\p{Cc}/u.test(name)
    ? 'In double quotes a backslash starts an escape: write "/" between folders'
    : undefined;
  return mistake('missing-file', `The ${noun} "${name}" is missing`, at, hint);
}

/** Notes in `seen` every file that is asked for, with its digest, or `null` if it is absent. */
export function watchFiles(files: Files, seen: Map<string, string | null>): Files {
  const digest = (name: string): string | undefined => {
    const found = files.digest(name);
    seen.set(name, found ?? null);
    return found;
  };
  return { ...files, digest, text: (name) => (digest(name) ? files.text(name) : undefined) };
}

/** A script's text as a Unix shell needs it, which a byte order mark or Windows' line endings would stop. */
export function runnable(name: string, text: string): string {
  const isScript = /^\uFEFF?#(?:!|cloud-boothook)/.test(text) || /\.(?:ba|k|z)?sh$/i.test(name);
  return isScript ? text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n') : text;
}
