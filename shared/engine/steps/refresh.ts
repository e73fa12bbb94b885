// Follows up a signal, with no change of status: a group scales, and metadata and outputs catch up.
import { facadeOf } from '../../check/child.ts';
import type { Inputs } from '../../definition/inputs.ts';
import type { Instance, Stage } from '../../state/resource.ts';
import { amendDefinition } from '../../store/definitions.ts';
import { eitherMarks, marksFrom, marksOf } from '../../values/marks.ts';
import { EMPTY_MAP, identical, isMap } from '../../values/values.ts';
import { evaluateNow } from '../live/outputs.ts';
import { carryOn, perform } from './actions.ts';
import { nextStage, stageOrder } from './stages.ts';
import type { Work } from './work.ts';

const REFRESHED = 'refreshed';

export async function refresh(work: Work): Promise<void> {
  const { claimed, operation } = work;
  const { current } = claimed.record;
  if (current?.pending?.operation === operation.number) return carryOn(work, current.key);
  // What is unfinished is the next update's to mend.
  if (
    claimed.hasPassed(REFRESHED) ||
    current?.physicalId === undefined ||
    current.pending ||
    current.action === 'DELETE'
  )
    return;
  const { key, nested, dirty } = current;
  const inputs = await withLatestMetadata(work, current.inputs);
  if (!nested) return claimed.changeInstance(key, (instance) => ({ ...instance, inputs }));
  if (!dirty && inputs === current.inputs) return;
  const intent = { verb: 'update', milestone: REFRESHED, quiet: true, inputs } as const;
  if (dirty === 'self') {
    const { stage, progress, state } = await nextStage(work, 'update', inputs, current, { isSignal: true });
    stageOrder(work, current, state);
    return perform(work, key, 'UPDATE', { ...intent, stage, progress });
  }
  const stage = await passDown(work, current, inputs);
  if (!stage) return;
  stageOrder(work, current);
  await perform(work, key, 'UPDATE', { ...intent, stage });
}

/** Metadata that cannot be computed stays as it was, for the next update to report. */
async function withLatestMetadata({ live, node }: Work, inputs: Inputs): Promise<Inputs> {
  const { metadata } = await live.resolve(() => live.definition.resourceDefinition(node.resource));
  const latest = metadata && (await evaluateNow(live, metadata));
  if (!latest || 'error' in latest) return inputs;
  const value = latest.value ?? EMPTY_MAP;
  if (!isMap(value) || identical(value, inputs.metadata)) return inputs;
  return {
    ...inputs,
    metadata: value,
    marks: eitherMarks(inputs.marks, marksFrom([['metadata', marksOf(latest)]])),
  };
}

async function passDown(
  { live, node }: Work,
  instance: Instance,
  inputs: Inputs,
): Promise<Stage | undefined> {
  const child = await live.child(instance);
  if (!child?.stack.operation.ended) return undefined;
  const { stack, stored, data } = live;
  const resource = await live.resolve(() => live.definition.resourceDefinition(node.resource));
  // An update that passed the child by left it with older files, which a group that grows could come to read.
  const bundle = stack.settled === stack.definition ? stored.bundle : child.stored.bundle;
  const definition = await amendDefinition(data.blobs, child.stack.definition, {
    bundle,
    parent: facadeOf({ resource, inputs }),
  });
  return { action: 'REFRESH', definition, inherited: instance.nested?.basis?.inherited };
}
