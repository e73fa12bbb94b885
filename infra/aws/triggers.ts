// What runs the upload and sweep functions.
import { Duration, Stack } from 'aws-cdk-lib';
import { Rule, Schedule, type IEventBus } from 'aws-cdk-lib/aws-events';
import { LambdaFunction } from 'aws-cdk-lib/aws-events-targets';
import { CfnPermission, type IFunction } from 'aws-cdk-lib/aws-lambda';
import type { CfnBucket } from 'aws-cdk-lib/aws-s3';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { EVENT_SOURCE, EVENT_TYPES } from '../../lambdas/runtime/environment.ts';
import { TRIGGER_SUFFIXES } from '../../lambdas/inbox/uploads.ts';
import type { Functions } from './functions.ts';
import type { Storage } from './storage.ts';

/** Not `addEventNotification`, which deploys a function of its own that may reconfigure the bucket. */
export function notifyOfUploads(
  scope: Construct,
  { inbox, inboxArn }: Storage,
  { functionArn }: IFunction,
): void {
  const permission = new CfnPermission(scope, 'InboxPermission', {
    action: 'lambda:InvokeFunction',
    functionName: functionArn,
    principal: 's3.amazonaws.com',
    sourceArn: inboxArn,
    sourceAccount: Stack.of(scope).account,
  });
  const bucket = inbox.node.defaultChild as CfnBucket;
  bucket.node.addDependency(permission);
  bucket.notificationConfiguration = {
    lambdaConfigurations: TRIGGER_SUFFIXES.map((value) => ({
      event: 's3:ObjectCreated:*',
      function: functionArn,
      filter: { s3Key: { rules: [{ name: 'suffix', value }] } },
    })),
  };
}

export function addRules(
  scope: Construct,
  { upload, sweep }: Functions,
  eventBus: IEventBus,
  deadLetterQueue: IQueue,
): void {
  new Rule(scope, 'Sweep', {
    description: 'Revives operations whose execution has been lost',
    schedule: Schedule.rate(Duration.minutes(1)),
  }).addTarget(new LambdaFunction(sweep, { deadLetterQueue }));
  new Rule(scope, 'UploadResults', {
    description: "Writes an upload's result when its stack comes to rest",
    eventBus,
    eventPattern: {
      source: [EVENT_SOURCE],
      detailType: [EVENT_TYPES.stack],
      detail: { nested: [false], status: ['COMPLETE', 'FAILED'] },
    },
  }).addTarget(new LambdaFunction(upload, { deadLetterQueue }));
}
