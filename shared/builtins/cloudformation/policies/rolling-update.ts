// AutoScalingRollingUpdate: terminates a group's old instances a batch at a time, and lets the group replace
// them. Whatever a call does was recorded by the call before, and doing it again changes nothing.
import type { AutoScalingGroup, Instance } from '@aws-sdk/client-auto-scaling';
import { errorKind, messageOf, type ActionContext, type Outcome } from '../../../plugin.ts';
import { awsCloud } from '../../aws/cloud.ts';
import { gone, isError, retryable } from '../../aws/common/errors.ts';
import type { Signal } from '../../common/waiting/signals.ts';
import type { Rolling } from './policies.ts';

const POLL_SECONDS = 10;
/** As in CloudFormation, an instance that is not in service by then has failed. */
const LONGEST_LAUNCH_MS = 3600_000;

type Progress = {
  /** The instances that it began with. */
  readonly old: readonly string[];
  /** The processes that it suspends, and resumes at the end. */
  readonly suspended: readonly string[];
  /** If it must add instances to keep enough in service: the capacity before, and during. */
  readonly surge: { readonly from: number; readonly to: number } | null;
  readonly isPrepared: boolean;
  readonly batch: readonly string[];
  /** Since when it has waited for the batch's replacements. */
  readonly launching?: number;
  /** When the batch's replacements were all in service. */
  readonly since: number | null;
  /** The new instances of earlier batches, and those of them that did not report success. */
  readonly judged: readonly string[];
  readonly failed: readonly string[];
};

function idsOf(instances: readonly Instance[]): string[] {
  return instances.flatMap(({ InstanceId }) => InstanceId ?? []);
}

/** Those on standby, or on their way out, are no part of the group's capacity. */
function membersOf({ Instances = [] }: AutoScalingGroup): Instance[] {
  return Instances.filter(({ LifecycleState = '' }) => /^(?:InService|Pending)/.test(LifecycleState));
}

function isCurrent(group: AutoScalingGroup, { LaunchConfigurationName, LaunchTemplate }: Instance): boolean {
  if (group.LaunchConfigurationName) return LaunchConfigurationName === group.LaunchConfigurationName;
  const { LaunchTemplateId, Version } = group.LaunchTemplate ?? {};
  return (
    Version !== undefined &&
    LaunchTemplate?.Version === Version &&
    LaunchTemplate.LaunchTemplateId === LaunchTemplateId
  );
}

interface GroupCalls {
  describe(): Promise<AutoScalingGroup>;
  terminate(instance: string): Promise<unknown>;
  resize(capacity: number): Promise<unknown>;
  suspend(processes: readonly string[]): Promise<unknown>;
  resume(processes: readonly string[]): Promise<unknown>;
}

async function connect({ aws, physicalId: AutoScalingGroupName }: ActionContext): Promise<GroupCalls> {
  const sdk = await import('@aws-sdk/client-auto-scaling');
  const client = aws.client(sdk.AutoScalingClient);
  const processes = (names: readonly string[]) => ({ AutoScalingGroupName, ScalingProcesses: [...names] });
  return {
    async describe(): Promise<AutoScalingGroup> {
      const command = new sdk.DescribeAutoScalingGroupsCommand({
        AutoScalingGroupNames: [AutoScalingGroupName ?? ''],
      });
      const [group] = (await client.send(command)).AutoScalingGroups ?? [];
      if (!group) throw gone('Auto Scaling group', AutoScalingGroupName);
      return group;
    },
    terminate: (InstanceId: string) =>
      client.send(
        new sdk.TerminateInstanceInAutoScalingGroupCommand({
          InstanceId,
          ShouldDecrementDesiredCapacity: false,
        }),
      ),
    resize: (DesiredCapacity: number) =>
      client.send(new sdk.SetDesiredCapacityCommand({ AutoScalingGroupName, DesiredCapacity })),
    // With no names, these would act on every process.
    suspend: async (names: readonly string[]) =>
      names.length > 0 && client.send(new sdk.SuspendProcessesCommand(processes(names))),
    resume: async (names: readonly string[]) =>
      names.length > 0 && client.send(new sdk.ResumeProcessesCommand(processes(names))),
  };
}

export class RollingUpdate {
  /** One that `resumes` follows a failed update, and spares the instances that are already as they should be. */
  constructor(
    private readonly policy: Rolling,
    private readonly resumes: boolean,
  ) {}

  async advance(context: ActionContext, signals: readonly Signal[]): Promise<Outcome> {
    try {
      const progress = context.progress as Progress | null;
      return progress
        ? await this.#goOn(context, progress, signals)
        : this.#begin(await (await connect(context)).describe());
    } catch (error) {
      if (isError(error, /^ScalingActivityInProgress/, /^ResourceContention/))
        throw retryable(messageOf(error));
      if (errorKind(error, [awsCloud]) !== 'retry') await this.cancel(context);
      throw error;
    }
  }

  /** Puts back the capacity and the processes. */
  async cancel(context: ActionContext): Promise<void> {
    const progress = context.progress as Progress | null;
    if (!progress) return;
    const group = await connect(context);
    if (progress.surge) await group.resize(progress.surge.from);
    await group.resume(progress.suspended);
  }

  #begin(group: AutoScalingGroup): Outcome {
    const { leastInService, batchSize, suspended } = this.policy;
    const { DesiredCapacity: from = 0, MaxSize = 0, SuspendedProcesses = [] } = group;
    const spared = idsOf(membersOf(group).filter((member) => this.resumes && isCurrent(group, member)));
    const old = idsOf(membersOf(group)).filter((id) => !spared.includes(id));
    if (old.length === 0) return { done: true };
    if (leastInService >= MaxSize)
      throw new Error(
        `A rolling update needs MinInstancesInService (${leastInService}) to be less than MaxSize (${MaxSize})`,
      );
    const progress: Progress = {
      old,
      suspended: suspended.filter(
        (name) => !SuspendedProcesses.some(({ ProcessName }) => ProcessName === name),
      ),
      surge: from > leastInService ? null : { from, to: Math.min(MaxSize, leastInService + batchSize) },
      isPrepared: false,
      batch: [],
      since: null,
      judged: spared,
      failed: [],
    };
    return { done: false, progress, seconds: 0 };
  }

  async #goOn(context: ActionContext, progress: Progress, signals: readonly Signal[]): Promise<Outcome> {
    const { old, batch, judged, surge } = progress;
    const { now } = context;
    const api = await connect(context);
    if (!progress.isPrepared) {
      await api.suspend(progress.suspended);
      if (surge) await api.resize(surge.to);
      return { done: false, progress: { ...progress, isPrepared: true }, seconds: 0 };
    }
    const group = await api.describe();
    const members = membersOf(group);
    const left = idsOf(members).filter((id) => old.includes(id));
    const reason = `Rolling update: ${old.length - left.length} of ${old.length} instances terminated`;
    const wait = (seconds: number, changes: Partial<Progress> = {}, deadline?: number): Outcome => ({
      done: false,
      progress: { ...progress, ...changes },
      seconds,
      reason,
      deadline,
    });
    const obsolete = left.filter((id) => batch.includes(id));
    for (const id of obsolete) await api.terminate(id);
    if (obsolete.length > 0) return wait(1);
    const inService = idsOf(members.filter(({ LifecycleState }) => LifecycleState === 'InService'));
    const { DesiredCapacity: capacity = 0 } = group;
    const { launching = now } = progress;
    if (inService.length < capacity && now < launching + LONGEST_LAUNCH_MS)
      return wait(POLL_SECONDS, { launching });
    if (inService.length < this.policy.active(capacity))
      throw new Error(
        `The rolling update stopped: after an hour, ${inService.length} of ${capacity} instances are in service`,
      );

    const fresh = inService.filter((id) => !old.includes(id) && !judged.includes(id));
    const since = progress.since ?? now;
    const deadline = since + this.policy.pauseSeconds * 1000;
    const statusOf = (id: string) =>
      signals.find((signal) => signal.id === id && signal.at <= deadline)?.status;
    const isPending =
      fresh.some((id) => !this.policy.awaitsSignals || statusOf(id) === undefined) && now < deadline;
    const hasFailed = (id: string): boolean =>
      isPending ? statusOf(id) === 'FAILURE' : statusOf(id) !== 'SUCCESS';
    const failed = [...progress.failed, ...(this.policy.awaitsSignals ? fresh.filter(hasFailed) : [])];
    if (failed.length > old.length - this.policy.needed(old.length))
      throw new Error(`The rolling update stopped: no SUCCESS signal came from ${failed.join(', ')}`);
    if (isPending) return wait((deadline - now) / 1000, { since }, deadline);

    if (left.length === 0) {
      await this.cancel(context);
      return { done: true };
    }
    const size = Math.min(this.policy.batchSize, inService.length - this.policy.leastInService);
    if (size < 1)
      throw new Error('The rolling update stopped: the group has shrunk to MinInstancesInService');
    return wait(0, {
      batch: left.slice(0, size),
      launching: undefined,
      since: null,
      judged: [...judged, ...fresh],
      failed,
    });
  }
}
