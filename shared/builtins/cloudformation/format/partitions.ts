/** The partitions other than `aws`, by how their regions' names start. */
const PARTITIONS = [
  { prefix: 'cn-', partition: 'aws-cn', urlSuffix: 'amazonaws.com.cn' },
  { prefix: 'us-gov-', partition: 'aws-us-gov', urlSuffix: 'amazonaws.com' },
  { prefix: 'eusc-', partition: 'aws-eusc', urlSuffix: 'amazonaws.eu' },
];

/** What `AWS::Partition` and `AWS::URLSuffix` give in a region. */
export function partitionOf(region: string): { partition: string; urlSuffix: string } {
  const { partition = 'aws', urlSuffix = 'amazonaws.com' } =
    PARTITIONS.find(({ prefix }) => region.startsWith(prefix)) ?? {};
  return { partition, urlSuffix };
}
