// The embedded host's way to a cloud. Unless the user names one, the AWS SDK is never asked for credentials.
import type { S3Client } from '@aws-sdk/client-s3';
import type { AwsClientConfig } from '../../shared/builtins/aws/common/access.ts';
import type { EngineOptions } from '../../shared/engine/runtime/options.ts';
import type { RemoteFiles } from '../../shared/protocol/requests.ts';
import type { Settings } from '../../shared/engine/runtime/setup.ts';
import { messageOf } from '../../shared/values/diagnostics.ts';

export const CLOUDS = ['aws'] as const;
export type Cloud = (typeof CLOUDS)[number];

const IDENTITY_SECONDS = 20;

/** The SDK reads AWS_ENDPOINT_URL itself, but would put a bucket's name in front of that host. */
function clientConfig(region: string): AwsClientConfig {
  const { AWS_ENDPOINT_URL, AWS_ENDPOINT_URL_S3 } = process.env;
  return { region, forcePathStyle: Boolean(AWS_ENDPOINT_URL_S3 || AWS_ENDPOINT_URL) };
}

/** The configured one, else the AWS environment's or profile's. STS's client alone falls back to us-east-1. */
async function regionOf(configured: string | undefined): Promise<string> {
  const { STSClient } = await import('@aws-sdk/client-sts');
  return configured ?? new STSClient().config.region();
}

export async function cloudS3(region?: string): Promise<S3Client> {
  const { S3Client } = await import('@aws-sdk/client-s3');
  return new S3Client({ ...clientConfig(await regionOf(region)), followRegionRedirects: true });
}

export async function cloudFiles(cloud?: Cloud, region?: string): Promise<RemoteFiles | undefined> {
  if (cloud === undefined) return undefined;
  const { S3Files } = await import('../../shared/adapters/s3-files.ts');
  return new S3Files(await cloudS3(region));
}

/** For comparing and showing what `cloudOptions` found. */
export function placeOf({ account, region }: Settings = {}): string | undefined {
  return account && `the account ${account} in ${region}`;
}

/** The engine's options for working with the user's own credentials, which are tried at once. */
export async function cloudOptions(
  cloud: Cloud | undefined,
  settings: Settings,
): Promise<Pick<EngineOptions, 'settings' | 'cloud' | 'remoteFiles'>> {
  if (cloud === undefined) return { settings };
  const { GetCallerIdentityCommand, STSClient } = await import('@aws-sdk/client-sts');
  const region = await regionOf(settings.region);
  const sts = new STSClient({ region });
  const abortSignal = AbortSignal.timeout(IDENTITY_SECONDS * 1000);
  const identity = await sts.send(new GetCallerIdentityCommand(), { abortSignal }).catch((cause: unknown) => {
    throw new Error(`--cloud aws: AWS did not say whose credentials these are: ${messageOf(cause)}`, {
      cause,
    });
  });
  // Shared, so that a profile's MFA prompt or SSO exchange happens once.
  const { credentials } = sts.config;
  return {
    settings: { ...settings, region, account: identity.Account },
    cloud: (_project, where) => ({ ...clientConfig(where), credentials }),
    remoteFiles: await cloudFiles(cloud, region),
  };
}
