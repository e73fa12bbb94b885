// Reads Parameter Store and Secrets Manager.
import {
  isMap,
  isTemplateError,
  jsonText,
  parseJson,
  type Answer,
  type CloudLookup,
  type CloudPlugin,
  type Lookup,
  type Value,
} from '../../../plugin.ts';
import type { AwsAccess } from '../common/access.ts';
import { ignoring } from '../common/errors.ts';
import { secretAddress } from './services.ts';

const CALL_SECONDS = 10;

async function readParameter(
  aws: AwsAccess,
  { kind, name }: Lookup,
  abortSignal: AbortSignal,
): Promise<Answer> {
  const { GetParameterCommand, SSMClient } = await import('@aws-sdk/client-ssm');
  const secret = kind === 'ssm-secure';
  const command = new GetParameterCommand({ Name: name, WithDecryption: secret });
  const { Type, Value = '' } = (await aws.client(SSMClient).send(command, { abortSignal })).Parameter ?? {};
  if (Type !== 'SecureString' || secret) return { value: Value, secret };
  return { problem: 'is a SecureString', hint: 'Read it with {{resolve:ssm-secure:NAME}}' };
}

/** The parser's message would quote the secret. */
function jsonIn(text: string): Value {
  try {
    return parseJson(text);
  } catch (error) {
    if (isTemplateError(error)) return null;
    throw error;
  }
}

async function readSecret(aws: AwsAccess, { name }: Lookup, abortSignal: AbortSignal): Promise<Answer> {
  const { GetSecretValueCommand, SecretsManagerClient } = await import('@aws-sdk/client-secrets-manager');
  const { id, key, stage, version } = secretAddress(name) ?? {};
  const command = new GetSecretValueCommand({ SecretId: id, VersionStage: stage, VersionId: version });
  const { SecretString: text } = await aws.client(SecretsManagerClient).send(command, { abortSignal });
  if (text === undefined) return { problem: 'is binary, not text' };
  if (key === undefined) return { value: text, secret: true };
  const document = jsonIn(text);
  const member = isMap(document) ? document.get(key) : undefined;
  if (member === undefined) return { problem: 'is not a JSON object with that key' };
  return { value: typeof member === 'string' ? member : jsonText(member), secret: true };
}

function service(noun: string, read: typeof readParameter): CloudLookup<AwsAccess> {
  return {
    noun,
    async read(lookup, access) {
      const region = /^arn:[\w-]+:[\w-]+:([a-z\d-]+):/.exec(lookup.name)?.[1] ?? lookup.region;
      const call = read(access(region), lookup, AbortSignal.timeout(CALL_SECONDS * 1000));
      const answer = await ignoring(call, /^Parameter(?:Version)?NotFound$/, 'ResourceNotFoundException');
      return answer ?? { problem: `does not exist in ${region}`, missing: true };
    },
  };
}

const parameterStore = service('The Parameter Store entry', readParameter);

export const awsLookups: CloudPlugin<AwsAccess>['lookups'] = {
  // A template's parameter whose type says that Parameter Store holds its value.
  parameter: { ...parameterStore, isPinned: true },
  ssm: parameterStore,
  'ssm-secure': { ...parameterStore, isSecret: true },
  secretsmanager: { ...service('The Secrets Manager secret', readSecret), isSecret: true },
};
