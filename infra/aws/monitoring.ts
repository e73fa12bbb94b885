import { Duration, Names } from 'aws-cdk-lib';
import type { RestApi } from 'aws-cdk-lib/aws-apigateway';
import {
  Alarm,
  AlarmStatusWidget,
  Dashboard,
  GraphWidget,
  LogQueryWidget,
  TreatMissingData,
  type IMetric,
} from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { FilterPattern } from 'aws-cdk-lib/aws-logs';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { StateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import { Construct } from 'constructs';
import type { Machine } from '../../shared/protocol/workflows.ts';
import type { Functions } from './functions.ts';

const FULL_WIDTH = 24;

interface Watched {
  readonly api: RestApi;
  readonly functions: Functions;
  readonly machines: Readonly<Record<Machine, StateMachine>>;
  readonly deadLetters: IQueue;
  readonly alarmTopic?: ITopic;
}

export class Monitoring extends Construct {
  readonly alarms: readonly Alarm[];
  readonly dashboard: Dashboard;

  constructor(scope: Construct, id: string, { api, functions, machines, deadLetters, alarmTopic }: Watched) {
    super(scope, id);
    const revived = functions.sweep.logGroup
      .addMetricFilter('Revived', {
        filterPattern: FilterPattern.numberValue('$.revived', '>', 0),
        metricNamespace: `Calor/${Names.uniqueResourceName(scope, { separator: '-' })}`,
        metricName: 'RevivedOperations',
        metricValue: '$.revived',
      })
      .metric({ statistic: 'Sum', period: Duration.minutes(5) });
    const alarm = (name: string, metric: IMetric, alarmDescription: string): Alarm => {
      const treatMissingData = TreatMissingData.NOT_BREACHING;
      const made = new Alarm(this, name, {
        metric,
        alarmDescription,
        threshold: 1,
        evaluationPeriods: 1,
        treatMissingData,
      });
      if (alarmTopic) made.addAlarmAction(new SnsAction(alarmTopic));
      return made;
    };
    this.alarms = [
      alarm(
        'FailedOperation',
        machines.operation.metricFailed(),
        'A stack operation failed. Its execution has the cause.',
      ),
      alarm('LostOperation', revived, "An operation's execution was lost, and the sweep started another."),
      alarm(
        'FailedSweep',
        functions.sweep.metricErrors(),
        'The sweep failed, so lost operations may stay lost.',
      ),
      alarm(
        'DeadLetters',
        deadLetters.metricApproximateNumberOfMessagesVisible(),
        'An upload or a sweep ran out of retries.',
      ),
      alarm(
        'ApiFaults',
        api.metricServerError(),
        "The API answered 5xx. The api function's log has the cause.",
      ),
    ];

    const graph = (title: string, left: IMetric[]): GraphWidget =>
      new GraphWidget({ title, left, width: FULL_WIDTH / 3 });
    const executions = (machine: StateMachine): IMetric[] => [
      machine.metricStarted(),
      machine.metricFailed(),
      machine.metricThrottled(),
    ];
    const each = Object.entries(functions);
    this.dashboard = new Dashboard(this, 'Dashboard', {
      widgets: [
        [new AlarmStatusWidget({ alarms: [...this.alarms], width: FULL_WIDTH })],
        [
          graph('Operations', [...executions(machines.operation), revived]),
          graph('Resources', executions(machines.resource)),
          graph('API', [api.metricCount(), api.metricClientError(), api.metricServerError()]),
        ],
        [
          graph('Operation time', [machines.operation.metricTime()]),
          graph(
            'Function errors',
            each.map(([label, lambda]) => lambda.metricErrors({ label })),
          ),
          graph(
            'Function throttles',
            each.map(([label, lambda]) => lambda.metricThrottles({ label })),
          ),
        ],
        [
          new LogQueryWidget({
            title: 'Latest errors',
            width: FULL_WIDTH,
            logGroupNames: each.map(([, { logGroup }]) => logGroup.logGroupName),
            queryLines: [
              'filter level = "ERROR"',
              'fields @timestamp, project, stack, resource, message',
              'sort @timestamp desc',
              'limit 50',
            ],
          }),
        ],
      ],
    });
  }
}
