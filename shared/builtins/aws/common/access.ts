export interface AwsCredentials {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
  readonly expiration?: Date;
}

/** What an AWS SDK client is made with. */
export interface AwsClientConfig {
  readonly region: string;
  readonly credentials?: AwsCredentials | (() => Promise<AwsCredentials>);
  readonly endpoint?: string;
  readonly forcePathStyle?: boolean;
}

/** A resource's way to AWS: in its stack's region, and with its project's credentials. */
export interface AwsAccess {
  readonly region: string;
  /** A shared client of this class. Throws if the host has no cloud. */
  client<Client>(kind: new (config: AwsClientConfig) => Client): Client;
}

/** How a host reaches AWS for one project. It may throw, for a project with no deployment role. */
export type Cloud = (project: string, region: string) => AwsClientConfig;

declare module '../../../plugin.ts' {
  interface Clouds {
    readonly aws: AwsAccess;
  }
}
