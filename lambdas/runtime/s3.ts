// All that needs S3's client. Most steps touch no object, so the runtime imports this only when one does.
import { S3Client } from '@aws-sdk/client-s3';
import type { RemoteFiles } from '../../shared/protocol/requests.ts';
import { S3Objects } from '../../shared/adapters/s3-objects.ts';
import type { Objects } from '../../shared/store/ports.ts';
import { clientConfig } from './client-config.ts';
import type { Environment } from './environment.ts';
import type { Runtime } from './runtime.ts';
import { TemplateSources } from './template-sources.ts';

export interface RuntimeWithS3 extends Runtime {
  readonly s3: S3Client;
}

let shared: S3Client | undefined;

function client(environment: Environment): S3Client {
  return (shared ??= new S3Client({
    ...clientConfig(environment),
    followRegionRedirects: true,
    // A checksum that is made by default would tie a presigned URL to an empty body.
    requestChecksumCalculation: 'WHEN_REQUIRED',
  }));
}

export function withS3(runtime: Runtime): RuntimeWithS3 {
  return { ...runtime, s3: client(runtime.environment) };
}

export function objectsOf(environment: Environment): Objects {
  return new S3Objects(client(environment), environment.CALOR_DATA_BUCKET);
}

export function sourcesOf(environment: Environment): RemoteFiles {
  return new TemplateSources(client(environment), environment.CALOR_ACCESS);
}
