// Plugins and clouds write their own messages, which may repeat what they were given.
import { marksAt, marksOf, type Marked, type Marks, type Secrecy } from './marks.ts';
import { pythonJson, pythonText } from './text.ts';
import { isList, isMap, isNumber, MASK, type PartialValue, type Value } from './values.ts';

/** A shorter text is masked only where it stands alone, or it would be found in ordinary words. */
const SHORTEST_FOUND_ANYWHERE = 4;

function textsIn(value: PartialValue | undefined, marks: Marks | undefined): string[] {
  if (!marks) return [];
  if (isList(value) || isMap(value))
    return [...value.entries()].flatMap(([key, member]) => textsIn(member, marksAt(marks, key)));
  return typeof value === 'string' || isNumber(value ?? null) ? [pythonText(value as Value)] : [];
}

/** The secret texts in a value, and those that it was made from. */
export function textsOf(marked: Secrecy & { readonly value: PartialValue | undefined }): string[] {
  return marked.secret ? [...textsIn(marked.value, marksOf(marked)), ...(marked.sources ?? [])] : [];
}

export function hiddenTexts(parameters: ReadonlyMap<string, Marked>): string[] {
  return [...parameters.values()].flatMap(textsOf);
}

/** Inside longer base64, a text has three forms, by where it starts. Their ends depend on what is around it. */
function base64Forms(text: string): string[] {
  const bytes = Buffer.from(text);
  const whole = bytes.toString('base64');
  const inner = [0, 1, 2].map((skipped) => {
    const rest = bytes.subarray(skipped);
    return rest.subarray(0, rest.length - (rest.length % 3)).toString('base64');
  });
  const forms = [whole, whole.replace(/=+$/, ''), ...inner.filter((form) => form.length >= 8)];
  return [...forms, ...forms.map((form) => form.replaceAll('+', '-').replaceAll('/', '_'))];
}

function formsOf(secret: string): string[] {
  const text = secret.toWellFormed();
  const escaped = [
    encodeURIComponent(text),
    encodeURI(text),
    new URLSearchParams({ '': text }).toString().slice(1),
  ];
  const strict = encodeURIComponent(text).replace(
    /[!'()*]/g,
    (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`,
  );
  return [
    secret,
    secret.trim(),
    JSON.stringify(secret).slice(1, -1),
    pythonJson(secret).slice(1, -1),
    ...escaped,
    strict,
    ...base64Forms(text),
  ];
}

/** Masks the secrets in any case of letters, as they are and as a URL, JSON or base64 has them. */
export function scrub(message: string, secrets: readonly string[]): string {
  const folded = (text: string): string => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
  const text = folded(message);
  const isWordy = (index: number): boolean => /[\p{L}\p{N}]/u.test(text[index] ?? '');
  const hidden = new Uint8Array(text.length);
  for (const form of new Set(
    [...new Set(secrets)]
      .filter((secret) => secret.trim().length <= text.length)
      .flatMap(formsOf)
      .map(folded),
  )) {
    for (let at = form.trim() === '' ? -1 : text.indexOf(form); at >= 0; at = text.indexOf(form, at + 1)) {
      if (form.length >= SHORTEST_FOUND_ANYWHERE || !(isWordy(at - 1) || isWordy(at + form.length)))
        hidden.fill(1, at, at + form.length);
    }
  }
  if (!hidden.includes(1)) return message;
  return Array.from(hidden, (is, index) => (!is ? message[index] : hidden[index - 1] ? '' : MASK)).join('');
}

/** For Calor's own words, which never quote a secret. A short one that masked some of them would give itself away. */
export function longOnes(secrets: readonly string[]): string[] {
  return secrets.filter(({ length }) => length >= SHORTEST_FOUND_ANYWHERE);
}
