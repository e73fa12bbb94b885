// Plugins reach AWS only as their project's deployment role.
import type { STSClient } from '@aws-sdk/client-sts';
import type { AwsCredentials, Cloud } from '../../shared/builtins/aws/common/access.ts';
import type { ClientConfig } from './client-config.ts';
import type { Access } from './environment.ts';

const LONGEST_SESSION_NAME = 64;

/** A client assumes the role at its first call, and the SDK does so again before the session ends. */
export function deploymentRoles(config: ClientConfig, { projects }: Access): Cloud {
  let sts: STSClient | undefined;
  return (project, region) => {
    const RoleArn = projects.find(({ name }) => name === project)?.role;
    const RoleSessionName = `calor-${project}`.slice(0, LONGEST_SESSION_NAME);
    const credentials = async (): Promise<AwsCredentials> => {
      if (RoleArn === undefined)
        throw new Error(`The project "${project}" has no deployment role. Its operator must give it one`);
      const sdk = await import('@aws-sdk/client-sts');
      sts ??= new sdk.STSClient(config);
      const { Credentials } = await sts.send(new sdk.AssumeRoleCommand({ RoleArn, RoleSessionName }));
      const { AccessKeyId, SecretAccessKey, SessionToken, Expiration } = Credentials ?? {};
      if (!AccessKeyId || !SecretAccessKey) throw new Error(`STS gave no credentials for ${RoleArn}`);
      return {
        accessKeyId: AccessKeyId,
        secretAccessKey: SecretAccessKey,
        sessionToken: SessionToken,
        expiration: Expiration,
      };
    };
    return { region, credentials };
  };
}
