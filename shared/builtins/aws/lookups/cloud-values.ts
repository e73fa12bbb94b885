// Reads Parameter Store and Secrets Manager.
import type { AwsAccess } from '../common/access.ts';
import { isError } from '../common/errors.ts';
import { secretAddress, type Answer, type Lookup } from '../../cloudformation/format/lookups.ts';
import { isTemplateError, messageOf } from '../../../values/diagnostics.ts';
import { parseJson } from '../../../syntax/json.ts';
import { jsonText } from '../../../values/text.ts';
import { isMap, type Value } from '../../../values/values.ts';
import { isRetryable } from '../../../engine/runtime/error-kinds.ts';
import type { Host } from '../../../engine/runtime/host.ts';

const CALL_SECONDS = 10;
/** The SDK makes three attempts in each. */
const MOST_ROUNDS = 3;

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

export async function readFromCloud(host: Host, project: string, lookup: Lookup): Promise<Answer> {
  const read = lookup.kind === 'secretsmanager' ? readSecret : readParameter;
  const region = /^arn:[\w-]+:[\w-]+:([a-z\d-]+):/.exec(lookup.name)?.[1] ?? lookup.region;
  for (let round = 1; ; round++) {
    try {
      return await read(host.aws(project, region), lookup, AbortSignal.timeout(CALL_SECONDS * 1000));
    } catch (error) {
      if (isError(error, /^Parameter(?:Version)?NotFound$/, 'ResourceNotFoundException'))
        return { problem: `does not exist in ${region}`, missing: true };
      if (round === MOST_ROUNDS || !isRetryable(error))
        return { problem: 'cannot be read', cause: messageOf(error) };
      await host.sleep(round * 1000);
    }
  }
}
