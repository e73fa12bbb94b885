// What word processors and web pages put in place of YAML's punctuation, and YAML takes for text.

const SPACES = '\u00a0\u2007\u202f\u3000\u200b\u2060';

/** Each pattern is for the whole of an unquoted scalar. */
const MISTAKES: readonly RegExp[] = [
  // A quotation that other words follow is prose.
  /^[“”„«][^“”»]*[“”»]?$/,
  /^[‘’‚](?:[^‘’]*|[^‘]*[‘’])$/,
  new RegExp(`^-?[${SPACES}]|[${SPACES}]$|^\\S+:[${SPACES}]|[${SPACES}]#`),
  /^[–—•] /,
];

/** Whether an unquoted scalar holds a character that was meant as punctuation. */
export function isPasted(text: string): boolean {
  return /[^ -~]/.test(text) && MISTAKES.some((pattern) => pattern.test(text));
}

export function pastedCharacterHint(text: string): string | undefined {
  if (/[\u00a0\u2007\u202f\u3000]/.test(text)) return 'Replace the non-breaking space with an ordinary one';
  if (/[\u200b\u2060]/.test(text)) return 'Remove the invisible zero-width space';
  if (text.includes('\uFEFF')) return 'Remove the invisible byte order mark from this line';
  if (text.startsWith('```')) return "Remove Markdown's code fence";
  if (/^\s*[–—•] /.test(text)) return 'Start an item of a list with an ordinary "-"';
  return /[‘’‚“”„«»]/.test(text) ? 'Replace the curly quotes with straight ones' : undefined;
}
