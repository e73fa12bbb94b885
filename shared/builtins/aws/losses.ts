// What an update in place destroys inside a resource. A rule reads only what it needs, so that an unknown
// value elsewhere raises no alarm.
import { declared, type ChangeContext, type Properties } from '../../plugin.ts';
import { INSTANCE, LAUNCH_PROPERTIES, SCALING_GROUP } from '../cloudformation/format/policies.ts';
import { canonical } from './common/compare.ts';
import { mayChange, propertyAt } from './common/documents.ts';
import { hasInstanceStore } from './direct/ec2/instance-store.ts';

type Rule = (change: ChangeContext) => string[];

/** `unset` is what holds when the template says nothing, and `endless` the value that means for ever. */
function retention(path: string, what: string, unit: string, unset: number, endless?: number): Rule {
  const lengthIn = (source: Properties): number => {
    const length = Number(propertyAt(source, path) ?? unset);
    return length === endless ? Infinity : length;
  };
  return ({ properties, previous }) => {
    const length = lengthIn(properties);
    if (length >= lengthIn(previous)) return [];
    return [
      length > 0 ? `its ${what} older than ${length} ${unit}${length === 1 ? '' : 's'}` : `all its ${what}`,
    ];
  };
}

/** A part that goes with the value at `path`, and that another value makes afresh. */
function heldBy(path: string, part: string): Rule {
  return ({ properties, previous }) => {
    const before = propertyAt(previous, path);
    return before && canonical(before) !== canonical(propertyAt(properties, path)) ? [part] : [];
  };
}

/** A part that each new value at `path` does away with. */
function endedBy(path: string, part: string): Rule {
  const rule = heldBy(path, part);
  return (change) => rule({ ...change, properties: change.previous, previous: change.properties });
}

/** `within` is asked about an item that stays. */
function listed(list: string, key: string, noun: string, within?: (name: string) => Rule[]): Rule {
  return (change) =>
    change.previous.sections(list).flatMap((previous) => {
      const name = previous.string(key) ?? '';
      const properties = change.properties.sections(list).find((item) => item.string(key) === name);
      if (!properties) return [`${noun} "${name}"`];
      return (within?.(name) ?? []).flatMap((rule) => rule({ ...change, properties, previous }));
    });
}

function recovery(where = ''): Rule {
  const [path, what] = ['PointInTimeRecoverySpecification', `point-in-time backups${where}`];
  const isOn = heldBy(`${path}/PointInTimeRecoveryEnabled`, `all its ${what}`);
  const period = retention(`${path}/RecoveryPeriodInDays`, what, 'day', 35);
  return (change) => {
    const ended = isOn(change);
    const wasOn = change.previous.section(path).boolean('PointInTimeRecoveryEnabled');
    return wasOn && ended.length === 0 ? period(change) : ended;
  };
}

const timeToLive: Rule = ({ properties, previous }) => {
  const [after, before] = [properties, previous].map((source) => {
    const setting = source.section('TimeToLiveSpecification');
    return setting.boolean('Enabled') ? setting.string('AttributeName') : undefined;
  });
  return after !== undefined && after !== before ? [`the items whose "${after}" has passed`] : [];
};

const TABLE: readonly Rule[] = [
  listed('GlobalSecondaryIndexes', 'IndexName', 'the index', (name) => [
    ({ properties, previous }) => {
      const [after, before] = [properties, previous].map((index) =>
        ['KeySchema', 'Projection/ProjectionType', 'Projection/NonKeyAttributes']
          .map((path) => canonical(propertyAt(index, path) ?? []))
          .join(),
      );
      return after === before ? [] : [`the index "${name}"`];
    },
  ]),
  heldBy('StreamSpecification/StreamViewType', 'its stream'),
  timeToLive,
];

const EXPIRIES = [
  ['ExpirationInDays', 'objects'],
  ['NoncurrentVersionExpirationInDays', 'old versions'],
  ['NoncurrentVersionExpiration/NoncurrentDays', 'old versions'],
] as const;
const FILTERS = ['Prefix', 'TagFilters', 'ObjectSizeGreaterThan', 'ObjectSizeLessThan'];

/** A bucket's rule expires more unless the same objects already expired as soon. */
const expiries: Rule = ({ properties, previous }) => {
  const [after = [], before = []] = [properties, previous].map((source) =>
    source
      .section('LifecycleConfiguration')
      .sections('Rules')
      .filter((rule) => rule.string('Status') === 'Enabled')
      .flatMap((rule) => {
        const date = rule.string('ExpirationDate');
        const ages = EXPIRIES.map(([path, what]) => ({ what, days: Number(propertyAt(rule, path)) }));
        return [...ages, { what: `objects from ${date} on`, days: date ? 0 : NaN }]
          .filter(({ days }) => days >= 0)
          .map((age) => ({
            ...age,
            filter: FILTERS.map((name) => canonical(propertyAt(rule, name) || [])).join(),
            kept: Number(propertyAt(rule, 'NoncurrentVersionExpiration/NewerNoncurrentVersions') ?? 0),
          }));
      }),
  );
  const parts = after
    .filter(
      ({ what, filter, days, kept }) =>
        !before.some(
          (old) => old.what === what && old.filter === filter && old.days <= days && old.kept <= kept,
        ),
    )
    .map(
      ({ what, days }) => `the ${what} that a lifecycle rule expires${days > 0 ? ` after ${days} days` : ''}`,
    );
  return [...new Set(parts)];
};

const STOPS_INSTANCE = [
  'AdditionalInfo',
  'Affinity',
  'EbsOptimized',
  'HostId',
  'InstanceType',
  'KernelId',
  'PrivateDnsNameOptions',
  'RamdiskId',
  'UserData',
];

const instanceStore: Rule = (change) => {
  const type = change.previous.string('InstanceType');
  // A launch template's type is not known here.
  const mayHaveOne = !type || hasInstanceStore(type);
  return mayHaveOne && mayChange(change, STOPS_INSTANCE) ? ['whatever is on its instance store'] : [];
};

const rollingUpdate: Rule = (change) =>
  mayChange(change, LAUNCH_PROPERTIES) && change.updatePolicy.has('AutoScalingRollingUpdate')
    ? ['its instances, which a rolling update replaces']
    : [];

/** Memcached does not move a node's items. Services that move the data of a shard or node have no such rule. */
const cacheNodes: Rule = ({ properties, previous }) =>
  (properties.number('NumCacheNodes') ?? 1) < (previous.number('NumCacheNodes') ?? 1)
    ? ['the items on the nodes that go']
    : [];

const BACKUPS = retention('BackupRetentionPeriod', 'automated backups', 'day', 1);
const CACHE_BACKUPS = retention('SnapshotRetentionLimit', 'automatic snapshots', 'day', 0);

const RULES: Readonly<Record<string, readonly Rule[]>> = {
  [SCALING_GROUP]: [rollingUpdate],
  'AWS::Cassandra::Table': [heldBy('PointInTimeRecoveryEnabled', 'all its point-in-time backups')],
  'AWS::CloudTrail::EventDataStore': [retention('RetentionPeriod', 'events', 'day', 366)],
  'AWS::DocDB::DBCluster': [BACKUPS],
  'AWS::DynamoDB::GlobalTable': [
    ...TABLE,
    listed('Replicas', 'Region', 'the replica in', (region) => [recovery(` in ${region}`)]),
  ],
  'AWS::DynamoDB::Table': [...TABLE, recovery()],
  [INSTANCE]: [instanceStore],
  'AWS::ECR::Repository': [
    endedBy('LifecyclePolicy/LifecyclePolicyText', 'the images that its new lifecycle policy expires'),
  ],
  'AWS::ElastiCache::CacheCluster': [CACHE_BACKUPS, cacheNodes],
  'AWS::ElastiCache::ReplicationGroup': [CACHE_BACKUPS],
  'AWS::ElastiCache::ServerlessCache': [CACHE_BACKUPS],
  'AWS::Events::Archive': [retention('RetentionDays', 'events', 'day', 0, 0)],
  'AWS::Kinesis::Stream': [retention('RetentionPeriodHours', 'records', 'hour', 24)],
  'AWS::KinesisVideo::Stream': [retention('DataRetentionInHours', 'recordings', 'hour', 0)],
  'AWS::Logs::LogGroup': [retention('RetentionInDays', 'log events', 'day', Infinity)],
  'AWS::MemoryDB::Cluster': [CACHE_BACKUPS],
  'AWS::Neptune::DBCluster': [BACKUPS],
  'AWS::RDS::DBCluster': [BACKUPS, retention('BacktrackWindow', 'backtrack records', 'second', 0)],
  'AWS::RDS::DBInstance': [BACKUPS],
  'AWS::Redshift::Cluster': [retention('AutomatedSnapshotRetentionPeriod', 'automated snapshots', 'day', 1)],
  'AWS::RedshiftServerless::Workgroup': ['RecoveryPointId', 'SnapshotArn', 'SnapshotName'].map((name) =>
    endedBy(name, "its namespace's data, which a restore overwrites"),
  ),
  'AWS::S3::Bucket': [expiries],
  'AWS::SecretsManager::Secret': [
    endedBy('GenerateSecretString', 'its value, which is generated again'),
    listed('ReplicaRegions', 'Region', 'the replica in'),
  ],
  'AWS::SNS::Topic': [retention('ArchivePolicy/MessageRetentionPeriod', 'archived messages', 'day', 0)],
  'AWS::SQS::Queue': [retention('MessageRetentionPeriod', 'messages', 'second', 345_600)],
  'AWS::Timestream::Table': [
    retention('RetentionProperties/MagneticStoreRetentionPeriodInDays', 'records', 'day', 73_000),
  ],
};

export function lossesOf(type: string): Rule | undefined {
  const rules = declared(RULES, type);
  return rules && ((change) => rules.flatMap((rule) => rule(change)));
}
