// Reads the operator's secrets, as the function's own role.
import { flagOf, messageOf } from '../../shared/values/thrown.ts';
import type { ClientConfig } from './client-config.ts';

/** Takes an ARN, or a name in the deployment's own region. */
export type ReadSecret = (id: string) => Promise<string>;

export function secretReader(config: ClientConfig): ReadSecret {
  return async (SecretId) => {
    const sdk = await import('@aws-sdk/client-secrets-manager');
    const region = /^arn:[^:]+:secretsmanager:([^:]+):/.exec(SecretId)?.[1] ?? config.region;
    const client = new sdk.SecretsManagerClient({ ...config, region });
    try {
      return (await client.send(new sdk.GetSecretValueCommand({ SecretId }))).SecretString ?? '';
    } catch (error) {
      const isLasting =
        flagOf(error, '$fault') === 'client' && !/Throttl/.test(String(flagOf(error, 'name')));
      // Not the SDK's own error, whose "not found" would be taken to be about a resource.
      throw Object.assign(new Error(`The project's secret cannot be read: ${messageOf(error)}`), {
        retryable: !isLasting,
      });
    } finally {
      client.destroy();
    }
  };
}
