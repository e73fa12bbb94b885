// Multipart messages (RFC 2046) with `\n` between lines, as cloud-init expects them.
import { Buffer } from 'node:buffer';
import { hexDigest } from '../../common/types/digest.ts';

/** Whether text may stand unquoted in a header. */
export function isToken(text: string): boolean {
  return /^[\w!#$%&'*+.^`{|}~-]+$/.test(text);
}

function filenameParameter(filename: string): string {
  if (/^[ -~]*$/.test(filename)) return `filename="${filename.replace(/["\\]/g, '\\$&')}"`;
  return `filename*=utf-8''${Buffer.from(filename).toString('hex').toUpperCase().replace(/../g, '%$&')}`;
}

/** One part, with its headers. `subtype` is a token. */
export function textPart(text: string, subtype: string, filename?: string): string {
  const isSevenBit = /^[\t\n -~]*$/.test(text);
  const headers = [
    `Content-Type: text/${subtype}; charset="${isSevenBit ? 'us-ascii' : 'utf-8'}"`,
    'MIME-Version: 1.0',
    `Content-Transfer-Encoding: ${isSevenBit ? '7bit' : 'base64'}`,
    ...(filename ? [`Content-Disposition: attachment; ${filenameParameter(filename)}`] : []),
  ];
  const body = isSevenBit
    ? text
    : Buffer.from(text)
        .toString('base64')
        .replace(/.{1,76}/g, '$&\n');
  return `${headers.join('\n')}\n\n${body}`;
}

export function multipart(parts: readonly string[]): string {
  // No text can be made to hold its own digest.
  const digest = hexDigest(parts.join('\n'));
  const boundary = `===============${digest.slice(0, 40)}==`;
  const body = parts.join(`\n--${boundary}\n`);
  return `Content-Type: multipart/mixed; boundary="${boundary}"\nMIME-Version: 1.0\n\n--${boundary}\n${body}\n--${boundary}--\n`;
}

/** The parts of a message, each as it was written; `undefined` if it is not a multipart message. */
export function splitMultipart(message: string): string[] | undefined {
  const [head = ''] = message.split(/\r?\n\r?\n/, 1);
  const contentType = /^content-type:[ \t]*multipart\/.*/im.exec(head.replace(/\r?\n[ \t]/g, ' '))?.[0] ?? '';
  const [, quoted, bare] = /;\s*boundary=(?:"([^"]+)"|([^\s;"]+))/i.exec(contentType) ?? [];
  const boundary = quoted ?? bare;
  if (boundary === undefined) return undefined;
  const parts: string[][] = [];
  for (const line of message.slice(head.length).split('\n')) {
    const trimmed = line.trimEnd();
    if (trimmed === `--${boundary}--`) break;
    if (trimmed === `--${boundary}`) parts.push([]);
    else parts.at(-1)?.push(line);
  }
  return parts.map((lines) => lines.join('\n').replace(/\r$/, '')).filter((part) => part.trim() !== '');
}
