// Cloud Control cannot read a write-only value, so to a type's handler one that is sent again looks new, and one
// that is not looks unset. A setting must therefore be in every patch. A secret or an origin must not.
import { isDeepStrictEqual } from 'node:util';
import { declared, ifKnown, type Json, type JsonObject } from '../../../plugin.ts';
import { fieldsOf, parsed } from '../common/compare.ts';
import {
  isArray,
  isObject,
  mayChange,
  propertyAt,
  valueAt,
  type PropertyChange,
} from '../common/documents.ts';
import { INSTANCE_ORIGINS } from '../common/snapshot-services.ts';
import type { AwsSchema, Field } from '../schemas/schema.ts';

type Maybe = Json | undefined;

const DATABASE = 'AWS::RDS::DBInstance';
const SECRET = /(?:Password|Token|Secret|SecretKey|Credentials)$/;
/** It cannot be left out of a patch, and its owner may have changed it. */
const LOGIN = { type: 'AWS::IAM::User', path: 'LoginProfile/Password' };

function each(...paths: string[]): string[][] {
  return paths.map((path) => [path]);
}

/** What would be reset, or done again. The paths of a group say one thing together, and are sent together. */
const ONE_OFFS: Readonly<Record<string, readonly (readonly string[])[]>> = {
  'AWS::AmazonMQ::Broker': each('EngineVersion', 'Users'),
  'AWS::ApiGateway::Deployment': [['StageName', 'StageDescription']],
  'AWS::ApiGateway::RestApi': [['Body', 'BodyS3Location', 'Parameters'], ['CloneFrom']],
  'AWS::ApiGatewayV2::Api': [
    ['Body', 'BodyS3Location', 'BasePath', 'FailOnWarnings'],
    ['Target', 'RouteKey', 'CredentialsArn'],
  ],
  'AWS::CloudFront::KeyValueStore': each('ImportSource'),
  'AWS::DynamoDB::GlobalTable': each('GlobalTableSourceArn'),
  'AWS::EC2::Instance': each('AdditionalInfo'),
  'AWS::ECS::Service': each('ForceNewDeployment'),
  'AWS::ElastiCache::ReplicationGroup': each(
    'EngineVersion',
    'NodeGroupConfiguration',
    'NumNodeGroups',
    'PrimaryClusterId',
  ),
  'AWS::ElastiCache::User': [['AuthenticationMode', 'NoPasswordRequired', 'Passwords']],
  'AWS::Lightsail::Instance': each('UserData'),
  'AWS::MemoryDB::User': each('AuthenticationMode'),
  'AWS::OpenSearchService::Domain': each('AdvancedSecurityOptions/MasterUserOptions'),
  [DATABASE]: each(...INSTANCE_ORIGINS),
  'AWS::RedshiftServerless::Workgroup': [
    ['RecoveryPointId', 'SnapshotArn', 'SnapshotName', 'SnapshotOwnerAccount'],
  ],
  'AWS::SecretsManager::Secret': [['GenerateSecretString', 'SecretString']],
  'AWS::StepFunctions::StateMachine': [
    ['Definition', 'DefinitionS3Location', 'DefinitionString', 'DefinitionSubstitutions'],
  ],
};

/** These steer a request, and leave nothing on the resource. */
const OPTION =
  /^(?:Bypass|Force|Skip|WaitFor|FinalSnapshot)|On(?:Creation|Update|Delete)$|^(?:AcceptLanguage|AllowMajorVersionUpgrade|ApplyImmediately|AutoPublish|CertificateRotationRestart|DeleteAutomatedBackups|FailOnWarnings|Mode|PendingWindowInDays|ResolveConflicts|UpdateMethod|VersionDescription)$/;

/** A change to one of these takes the place of the property. */
const SUCCESSORS: Readonly<Record<string, readonly string[]>> = {
  AdminUserPassword: ['ManageAdminPassword'],
  AuthorizerId: ['AuthorizationType'],
  AuthToken: ['UserGroupIds'],
  MasterUserPassword: ['ManageMasterPassword', 'ManageMasterUserPassword'],
};

/** With a few that the registry does not mark. */
export function writeOnlyPaths({ type, properties, writeOnly }: AwsSchema): string[] {
  const passwords = Object.hasOwn(properties, 'MasterUserPassword') ? ['MasterUserPassword'] : [];
  return [...new Set([...writeOnly, ...passwords, ...(type === DATABASE ? INSTANCE_ORIGINS : [])])];
}

function updatablePaths(schema: AwsSchema): string[] {
  const isFixed = (path: string): boolean =>
    schema.createOnly.some((fixed) => `${path}/`.startsWith(`${fixed}/`));
  return writeOnlyPaths(schema).filter((path) => !isFixed(path));
}

function fieldAt(schema: AwsSchema, path: string): Field | undefined {
  const [first = '', ...rest] = path.split('/');
  return rest.reduce((field, key) => fieldsOf(schema, field?.shape)?.[key], schema.properties[first]);
}

function groupsOf(schema: AwsSchema): (readonly string[])[] {
  // An item of a list has no field here: the list is written whole, secret and all.
  const secrets = updatablePaths(schema).filter((path) => {
    const field = SECRET.test(path) ? fieldAt(schema, path) : undefined;
    return field && !field.required;
  });
  return [...(declared(ONE_OFFS, schema.type) ?? []), ...each(...secrets)];
}

function isWithin(path: string, others: readonly string[]): boolean {
  return others.some((other) => `${path}/`.startsWith(`${other}/`));
}

export interface Sending {
  /** In the patch although they have not changed. */
  readonly repeated: readonly string[];
  /** Left out of whatever is in the patch. */
  readonly withheld: readonly string[];
  /** The write-only paths that change. */
  readonly changed: readonly string[];
}

export function sendingOf(schema: AwsSchema, previous: JsonObject, wanted: JsonObject): Sending {
  const differs = (path: string): boolean =>
    !isDeepStrictEqual(valueAt(previous, path), valueAt(wanted, path));
  const [groups, paths] = [groupsOf(schema), updatablePaths(schema)];
  const withheld = groups.filter((group) => !group.some(differs)).flat();
  const repeated = [...paths, ...groups.flat()].filter(
    (path) => !isWithin(path, withheld) && valueAt(wanted, path) !== undefined,
  );
  return { repeated, withheld, changed: paths.filter(differs) };
}

export function isOption(schema: AwsSchema, name: string): boolean {
  return OPTION.test(name) && schema.writeOnly.includes(name);
}

/** Whether any patch would reset a password, unless it gives a new one. */
export function hasLogin({ type }: AwsSchema, document: JsonObject): boolean {
  return type === LOGIN.type && valueAt(document, LOGIN.path) !== undefined;
}

/** A database with another origin is another database. */
export function hasNewOrigin({ type }: AwsSchema, change: PropertyChange): boolean {
  const isNew = (name: string): boolean => mayChange(change, [name]) && Boolean(change.properties.get(name));
  return type === DATABASE && INSTANCE_ORIGINS.some(isNew);
}

/** Such a value is the same as none. */
function isOff(json: Maybe): boolean {
  if (isArray(json) || isObject(json)) return Object.values(json).every(isOff);
  return !json || json === 'None' || json === 'Private';
}

function isUnseenRemoval(schema: AwsSchema, path: string, change: PropertyChange): boolean {
  const { properties, previous } = change;
  if (path.includes('*') || OPTION.test(path) || isOff(parsed(propertyAt(previous, path)))) return false;
  const isGiven = (one: string): boolean => (ifKnown(() => propertyAt(properties, one) ?? '') ?? true) !== '';
  const group = groupsOf(schema).find((paths) => paths.includes(path)) ?? [path];
  const successors = declared(SUCCESSORS, path) ?? [path.replace(/S3Location$/, '')];
  if (
    group.some(isGiven) ||
    mayChange(
      change,
      successors.filter((name) => name !== path),
    )
  )
    return false;
  const [, parent, key = ''] = /^(.+)\/(.+)$/.exec(path) ?? [];
  if (parent === undefined) return true;
  // The handler does see a new structure, if that is sent whole or differs in some other way.
  const { [key]: _removed, ...rest } = propertyAt(previous, parent) as JsonObject;
  return !fieldAt(schema, parent)?.required && isDeepStrictEqual(rest, propertyAt(properties, parent));
}

export function writeOnlyRefusal(schema: AwsSchema, change: PropertyChange): string | undefined {
  const removed = updatablePaths(schema).find((path) => isUnseenRemoval(schema, path, change));
  if (removed !== undefined)
    return `AWS cannot be told to unset the write-only property "${removed}". Keep it, or give it the value that it should have`;
  const password = schema.type === LOGIN.type && propertyAt(change.previous, LOGIN.path);
  return password && password === propertyAt(change.properties, LOGIN.path)
    ? `any change to it would put its password back to the template's. Give "${LOGIN.path}" a new value in the same update`
    : undefined;
}
