// Properties that say what a delete must keep. Cloud Control gives a delete handler none of them.
import { declared, type ActionContext, type Properties } from '../../../plugin.ts';
import { elastiCache, rds } from '../common/clients.ts';

export interface DeleteOption {
  readonly property: string;
  isSet(properties: Properties): boolean;
  /** Deletes through the service's own API. Without it, the option cannot be followed. */
  remove?(this: void, context: ActionContext): Promise<unknown>;
}

function option(property: string): DeleteOption {
  return { property, isSet: (properties) => Boolean(properties.get(property)) };
}

/** The deletion policy has already taken any final snapshot. */
const KEEPING_BACKUPS = { DeleteAutomatedBackups: false, SkipFinalSnapshot: true };

const backups: DeleteOption = {
  property: 'DeleteAutomatedBackups',
  isSet: (properties) => properties.boolean('DeleteAutomatedBackups') === false,
};

const OPTIONS: Readonly<Record<string, DeleteOption>> = {
  'AWS::EKS::Addon': option('PreserveOnDelete'),
  'AWS::ElastiCache::ServerlessCache': {
    ...option('FinalSnapshotName'),
    remove: async (context) =>
      (await elastiCache(context)).deleteServerlessCache({
        ServerlessCacheName: context.physicalId,
        FinalSnapshotName: context.properties.string('FinalSnapshotName'),
      }),
  },
  'AWS::MemoryDB::Cluster': option('FinalSnapshotName'),
  'AWS::RDS::DBCluster': {
    ...backups,
    remove: async (context) =>
      (await rds(context)).deleteDBCluster({ DBClusterIdentifier: context.physicalId, ...KEEPING_BACKUPS }),
  },
  'AWS::RDS::DBInstance': {
    ...backups,
    // A member's backups are its cluster's.
    isSet: (properties) => backups.isSet(properties) && !properties.get('DBClusterIdentifier'),
    remove: async (context) =>
      (await rds(context)).deleteDBInstance({ DBInstanceIdentifier: context.physicalId, ...KEEPING_BACKUPS }),
  },
  'AWS::RedshiftServerless::Namespace': option('FinalSnapshotName'),
};

export function deleteOptionOf(type: string, properties: Properties): DeleteOption | undefined {
  const found = declared(OPTIONS, type);
  return found?.isSet(properties) ? found : undefined;
}
