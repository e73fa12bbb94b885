import ipaddr from 'ipaddr.js';

const LONGEST_ADDRESS = 100;
const LONGEST_DNS_NAME = 255;
const DNS_LABEL = /^(?!-)[a-z\d-]{1,63}(?<!-)$/;

const MAC_SPELLINGS = [
  /^[\da-f]{1,2}([:-])[\da-f]{1,2}(?:\1[\da-f]{1,2}){4}$/i,
  /^[\da-f]{1,4}([:.-])[\da-f]{1,4}\1[\da-f]{1,4}$/i,
  /^[\da-f]{5,6}[:-][\da-f]{5,6}$/i,
  /^[\da-f]{11,12}$/i,
];

/** The number of bits in an address; `undefined` if the text is none. */
function addressBits(text: string): number | undefined {
  if (text.length > LONGEST_ADDRESS) return undefined;
  if (ipaddr.IPv4.isValidFourPartDecimal(text)) return 32;
  if (text.includes('%') || /[\da-f]{5}/i.test(text) || !ipaddr.IPv6.isValid(text)) return undefined;
  const last = text.slice(text.lastIndexOf(':') + 1);
  return !last.includes('.') || ipaddr.IPv4.isValidFourPartDecimal(last) ? 128 : undefined;
}

export function isIpAddress(text: string): boolean {
  return addressBits(text) !== undefined;
}

export function isCidr(text: string): boolean {
  const [address = '', prefix = '', ...rest] = text.split('/');
  const bits = addressBits(address);
  return bits !== undefined && rest.length === 0 && /^(?:0|[1-9]\d*)$/.test(prefix) && Number(prefix) <= bits;
}

export function isMacAddress(text: string): boolean {
  return MAC_SPELLINGS.some((spelling) => spelling.test(text));
}

export function dnsNameFault(text: string): string | undefined {
  if (text === '') return undefined;
  const name = text.replace(/\.$/, '');
  if (name.length > LONGEST_DNS_NAME) return `is longer than a DNS name's ${LONGEST_DNS_NAME} characters`;
  const labels = name.split('.');
  if (!labels.every((label) => DNS_LABEL.test(label))) {
    return 'is not a DNS name: each label is 1 to 63 small letters, digits and inner hyphens';
  }
  const endsInNumber = text.endsWith('.') && labels.length > 1 && /^\d+$/.test(labels.at(-1) ?? '');
  return endsInNumber ? 'is not a DNS name: its last label is a number' : undefined;
}

export function relativeDnsNameFault(text: string): string | undefined {
  return text.endsWith('.') ? 'must be a relative DNS name, with no final dot' : dnsNameFault(text);
}

export function dnsDomainFault(text: string): string | undefined {
  if (text === '') return undefined;
  if (!text.endsWith('.')) return 'must be a DNS domain, with a final dot';
  // A domain leaves room for a host of one letter and its dot.
  const longest = LONGEST_DNS_NAME - 2;
  return text.length - 1 > longest
    ? `is longer than a DNS domain's ${longest} characters`
    : dnsNameFault(text);
}
