// How each kind of database is saved in a snapshot, and made from one. Cloud Control has no call for the first.
import type { ReplicationGroup } from '@aws-sdk/client-elasticache';
import type { ActionContext } from '../../../plugin.ts';
import { elastiCache, rds, redshift } from './clients.ts';

export interface SnapshotService {
  take(context: ActionContext, name: string): Promise<unknown>;
  statusOf(context: ActionContext, name: string): Promise<string | undefined>;
  /** The status of the database itself. */
  sourceStatus(context: ActionContext): Promise<string | undefined>;
  start?(context: ActionContext): Promise<unknown>;
  /** The property that names a snapshot to start from. */
  readonly property: string;
  /** The properties that cannot go with that one. */
  readonly excludes: readonly string[];
}

/** The properties of an RDS instance that say where its data came from. */
export const INSTANCE_ORIGINS: readonly string[] = [
  'DBClusterSnapshotIdentifier',
  'DBSnapshotIdentifier',
  'RestoreTime',
  'SourceDBInstanceAutomatedBackupsArn',
  'SourceDBInstanceIdentifier',
  'SourceDbiResourceId',
  'UseLatestRestorableTime',
];
const INHERITED = ['MasterUsername', 'MasterUserPassword', 'SourceRegion', 'StorageEncrypted'];

const instance: SnapshotService = {
  take: async (context, DBSnapshotIdentifier) =>
    (await rds(context)).createDBSnapshot({ DBInstanceIdentifier: context.physicalId, DBSnapshotIdentifier }),
  statusOf: async (context, DBSnapshotIdentifier) =>
    (await (await rds(context)).describeDBSnapshots({ DBSnapshotIdentifier })).DBSnapshots?.[0]?.Status,
  async sourceStatus(context) {
    const reply = await (
      await rds(context)
    ).describeDBInstances({ DBInstanceIdentifier: context.physicalId });
    return reply.DBInstances?.[0]?.DBInstanceStatus;
  },
  start: async (context) =>
    (await rds(context)).startDBInstance({ DBInstanceIdentifier: context.physicalId }),
  property: 'DBSnapshotIdentifier',
  excludes: [
    ...INSTANCE_ORIGINS,
    ...INHERITED,
    'CharacterSetName',
    'DBName',
    'KmsKeyId',
    'PromotionTier',
    'Timezone',
  ],
};

const cluster: SnapshotService = {
  take: async (context, DBClusterSnapshotIdentifier) =>
    (await rds(context)).createDBClusterSnapshot({
      DBClusterIdentifier: context.physicalId,
      DBClusterSnapshotIdentifier,
    }),
  async statusOf(context, DBClusterSnapshotIdentifier) {
    const reply = await (await rds(context)).describeDBClusterSnapshots({ DBClusterSnapshotIdentifier });
    return reply.DBClusterSnapshots?.[0]?.Status;
  },
  async sourceStatus(context) {
    const reply = await (await rds(context)).describeDBClusters({ DBClusterIdentifier: context.physicalId });
    return reply.DBClusters?.[0]?.Status;
  },
  start: async (context) => (await rds(context)).startDBCluster({ DBClusterIdentifier: context.physicalId }),
  property: 'SnapshotIdentifier',
  excludes: [
    ...INHERITED,
    'RestoreToTime',
    'RestoreType',
    'SourceDBClusterIdentifier',
    'SourceDbClusterResourceId',
    'UseLatestRestorableTime',
  ],
};

const cache: SnapshotService = {
  take: async (context, SnapshotName) =>
    (await elastiCache(context)).createSnapshot({ CacheClusterId: context.physicalId, SnapshotName }),
  statusOf: async (context, SnapshotName) =>
    (await (await elastiCache(context)).describeSnapshots({ SnapshotName })).Snapshots?.[0]?.SnapshotStatus,
  async sourceStatus(context) {
    const reply = await (
      await elastiCache(context)
    ).describeCacheClusters({ CacheClusterId: context.physicalId });
    return reply.CacheClusters?.[0]?.CacheClusterStatus;
  },
  property: 'SnapshotName',
  excludes: ['SnapshotArns'],
};

async function groupOf(context: ActionContext): Promise<ReplicationGroup> {
  const client = await elastiCache(context);
  const reply = await client.describeReplicationGroups({ ReplicationGroupId: context.physicalId });
  return reply.ReplicationGroups?.[0] ?? {};
}

const cacheGroup: SnapshotService = {
  ...cache,
  async take(context, SnapshotName) {
    const { ClusterEnabled, ReplicationGroupId, SnapshottingClusterId, MemberClusters } =
      await groupOf(context);
    // A group with no shards is saved through one of its members.
    const source = ClusterEnabled
      ? { ReplicationGroupId }
      : { CacheClusterId: SnapshottingClusterId ?? MemberClusters?.[0] };
    return (await elastiCache(context)).createSnapshot({ ...source, SnapshotName });
  },
  sourceStatus: async (context) => (await groupOf(context)).Status,
};

const warehouse: SnapshotService = {
  take: async (context, SnapshotIdentifier) =>
    (await redshift(context)).createClusterSnapshot({
      ClusterIdentifier: context.physicalId,
      SnapshotIdentifier,
    }),
  statusOf: async (context, SnapshotIdentifier) =>
    (await (await redshift(context)).describeClusterSnapshots({ SnapshotIdentifier })).Snapshots?.[0]?.Status,
  async sourceStatus(context) {
    const reply = await (await redshift(context)).describeClusters({ ClusterIdentifier: context.physicalId });
    return reply.Clusters?.[0]?.ClusterStatus;
  },
  start: async (context) =>
    (await redshift(context)).resumeCluster({ ClusterIdentifier: context.physicalId }),
  property: 'SnapshotIdentifier',
  excludes: ['OwnerAccount', 'SnapshotClusterIdentifier'],
};

export const SNAPSHOT_SERVICES: Readonly<Record<string, SnapshotService>> = {
  'AWS::RDS::DBInstance': instance,
  'AWS::RDS::DBCluster': cluster,
  // These two are served by RDS's API.
  'AWS::DocDB::DBCluster': cluster,
  'AWS::Neptune::DBCluster': cluster,
  'AWS::ElastiCache::CacheCluster': cache,
  'AWS::ElastiCache::ReplicationGroup': cacheGroup,
  'AWS::Redshift::Cluster': warehouse,
};
