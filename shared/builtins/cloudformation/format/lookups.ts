// Values that a template names and that lie outside its stack.
import type { Position } from '../../../values/diagnostics.ts';

/** The services of a dynamic reference. */
export const SERVICES = ['ssm', 'ssm-secure', 'secretsmanager'] as const;
export type Service = (typeof SERVICES)[number];

export interface Lookup {
  /** A `parameter` is one whose type says that Parameter Store holds its value. */
  readonly kind: Service | 'parameter' | 'export' | 'cfn-url';
  readonly name: string;
  readonly region: string;
  /** For a parameter, what its type says the value is. */
  readonly type?: string;
}

export interface Found {
  readonly value: string;
  readonly secret?: boolean;
  /** In a simulated stack. */
  readonly madeUp?: boolean;
}

interface NotFound {
  /** A phrase that follows the name. */
  readonly problem: string;
  /** There is no such thing, as against no way to tell. */
  readonly missing?: boolean;
  /** AWS's words, which may repeat the name. */
  readonly cause?: string;
  readonly hint?: string;
}

export type Answer = Found | NotFound;

/** Gives `undefined` for what is not known yet. It may throw `NotLoaded`. */
export type LookUp = (lookup: Lookup, at: Position) => Answer | undefined;

/** By `lookupKey`. */
export type Answers = ReadonlyMap<string, { readonly lookup: Lookup; readonly answer: Answer }>;

export function lookupKey({ kind, name, region, type }: Lookup): string {
  return JSON.stringify([kind, name, region, type]);
}

export function isSecure({ kind }: Lookup): boolean {
  return kind === 'ssm-secure' || kind === 'secretsmanager';
}

export function needsCloud({ kind }: Lookup): boolean {
  return kind !== 'export' && kind !== 'cfn-url';
}

export const LOOKUP_NOUNS: Readonly<Record<Lookup['kind'], string>> = {
  parameter: 'The Parameter Store entry',
  ssm: 'The Parameter Store entry',
  'ssm-secure': 'The Parameter Store entry',
  secretsmanager: 'The Secrets Manager secret',
  export: 'The export',
  'cfn-url': 'The URL of the stack',
};

interface SecretAddress {
  readonly id: string;
  readonly key?: string;
  readonly stage?: string;
  readonly version?: string;
}

/** Reads `secret-id:SecretString:json-key:version-stage:version-id`, whose ID may be an ARN. */
export function secretAddress(text: string): SecretAddress | undefined {
  const parts = text.split(':');
  const id = parts.splice(0, text.startsWith('arn:') ? 7 : 1).join(':');
  const [field, key, stage, version, ...extra] = parts.map((part) => part || undefined);
  const isSound = id !== '' && (field ?? 'SecretString') === 'SecretString' && extra.length === 0;
  return isSound && !(stage && version) ? { id, key, stage, version } : undefined;
}
