// The services that hold values for templates.
import type { Lookup } from '../../../plugin.ts';

/** The services of a dynamic reference. */
export const SERVICES = ['ssm', 'ssm-secure', 'secretsmanager'] as const;
export type Service = (typeof SERVICES)[number];

export function isSecure({ kind }: Lookup): boolean {
  return kind === 'ssm-secure' || kind === 'secretsmanager';
}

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
