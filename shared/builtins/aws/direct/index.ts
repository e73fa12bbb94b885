import { alarm } from './alarm.ts';
import { bucket } from './bucket.ts';
import type { DirectPlugin } from '../common/direct-plugin.ts';
import { dhcpPlugins } from './ec2/dhcp-options.ts';
import { ec2Plugins } from './ec2/index.ts';
import { eventPlugins } from './events.ts';
import { instanceProfile } from './instance-profile.ts';
import { parameter } from './parameter.ts';
import { bucketPolicy, inlinePolicy, queuePolicy, topicPolicy } from './policies.ts';
import { queue } from './queue.ts';
import { recordSet, recordSetGroup } from './record-sets.ts';
import { role } from './role.ts';
import { table } from './table.ts';
import { topic } from './topic.ts';

export const directPlugins: readonly DirectPlugin[] = [
  alarm,
  bucket,
  bucketPolicy,
  inlinePolicy,
  instanceProfile,
  parameter,
  queue,
  queuePolicy,
  recordSet,
  recordSetGroup,
  role,
  table,
  topic,
  topicPolicy,
  ...ec2Plugins,
  ...dhcpPlugins,
  ...eventPlugins,
];
