// Plans are saved and applied later, some twice, some at once, and some when the stack has moved on.
import type { Project } from '../../../shared/engine/api/project.ts';
import type { Stack } from '../../../shared/engine/api/stack.ts';
import type { ChangeView, PlanView, StackView } from '../../../shared/protocol/views.ts';
import type { Request } from '../cloud.ts';
import { pathOf, STACK, stateOf, type Reply, type Scene } from '../scene.ts';
import { User } from '../user.ts';
import { Violation } from '../world.ts';

const NOT_SHOWN = 'which the approved plan did not show';

interface Saved {
  readonly plan: PlanView;
  /** The stack when the plan had been made. */
  readonly seen: StackView | undefined;
  /** Nothing else was at work on the stack, so each action that begins during its run is its own. */
  readonly isAtRest: boolean;
  readonly runs: StackView[];
}

async function pathTo(scene: Scene, stackId: string, resource: string): Promise<string> {
  const { parent } = (await scene.look(stackId))!.view;
  return parent ? `${await pathTo(scene, parent.stackId, parent.resource)}/${resource}` : resource;
}

/** A rolling update may add a member to keep its group in service, and deletes it again. No plan lists that. */
function isInSpare(resources: readonly ChangeView[], path: string): boolean {
  const [, group, member] = /^(.*)\/(\d+)(?:\/|$)/.exec(path) ?? [];
  const changeAt = (where?: string) => resources.find((view) => pathOf(view) === where)?.change;
  return changeAt(group) === 'update' && (changeAt(`${group}/${member}`) ?? 'delete') === 'delete';
}

function isShown({ resources }: PlanView, { verb, id }: Request, path: string): boolean {
  const allows = ({ change, certain, retained }: ChangeView): boolean => {
    if (change === 'replace') return verb === 'update' ? !certain : verb === 'create' || !retained;
    return change === verb && !retained;
  };
  // A create that was cut short may not have told its ID.
  const isAbout = (view: ChangeView): boolean =>
    id === undefined || view.current?.physicalId === undefined
      ? pathOf(view) === path
      : view.current.physicalId === id;
  return (
    (verb === 'create' && isInSpare(resources, path)) ||
    resources.some((view) => isAbout(view) && allows(view))
  );
}

export async function plans(scene: Scene): Promise<void> {
  const { world, cloud } = scene;
  const { random } = world;
  const user = new User(scene, { scale: 'small' });
  /** By the tag that its request gives the stack, which is how its run is known. */
  const saved = new Map<string | undefined, Saved>();
  let tags = 0;
  const planOf = (view: StackView | undefined): Saved | undefined =>
    view && ['CREATE', 'UPDATE'].includes(view.action) ? saved.get(view.tags[0]) : undefined;

  async function save(given = user.nextRequest()): Promise<Saved | undefined> {
    const tag = `plan ${++tags}`;
    const request = { ...given, tags: [tag] };
    const [before, wasAtRest] = [(await scene.look())?.view, (await scene.running()).length === 0];
    let plan: PlanView | undefined;
    const makePlan = async (project: Project): Promise<void> => {
      plan = await (before
        ? (await project.stack(before.id)).plan(request, { save: true })
        : project.plan(STACK, request, { save: true }));
    };
    if ((await scene.send(`save ${tag}`, makePlan)) !== 'done') return undefined;
    const seen = (await scene.look(before?.id))?.view;
    world.note(
      `user: ${plan!.resources.map((view) => `${view.certain ? '' : 'may '}${view.change} ${pathOf(view)} ${view.current?.physicalId?.slice(0, 4)}`).join(', ')}`,
    );
    world.count('plan saved');
    saved.set(tag, {
      plan: plan!,
      seen,
      isAtRest: wasAtRest && before?.operation === seen?.operation,
      runs: [],
    });
    return saved.get(tag);
  }
  async function apply({ plan }: Saved): Promise<Reply> {
    const reply = await scene.send(`apply ${plan.id}`, (project) => project.apply(plan.id!));
    if (reply === 'refused') world.count('plan refused');
    return reply;
  }

  /** A plan that was made at rest has seen everything, so its run has no need to stop short. */
  function checkNotHeldBack({ view }: Stack): void {
    if (view.action !== 'DELETE' && saved.get(view.tags[0])?.isAtRest && view.reason.includes(NOT_SHOWN))
      throw new Violation('more than planned', view.reason);
  }

  cloud.mendsInPlace = true;
  scene.explained.push(NOT_SHOWN, 'a rollback destroys only');
  scene.onBegin.push(checkNotHeldBack);
  scene.onEnd.push(checkNotHeldBack);
  scene.onBegin.push(({ view }) => {
    const one = planOf(view);
    if (!one) return;
    if (view.action === 'UPDATE' && (view.id !== one.seen?.id || view.operation !== one.seen.operation + 1))
      throw new Violation(
        'outdated plan runs',
        `${view.tags[0]} of #${one.seen?.operation} runs as #${view.operation}`,
      );
    one.runs.push(view);
    world.count('plan applied');
  });
  cloud.onRequest.push(async (request) => {
    const { verb, id, stackId, resource, startedAt } = request;
    const top = (await scene.look((await scene.look(stackId))!.view.rootId))!.view;
    const one = planOf(top);
    const run = one?.runs.find((view) => view.id === top.id);
    const since = run?.updatedAt ?? run?.createdAt ?? Infinity;
    // A create that fails is deleted and begun afresh.
    const isOwn = id !== undefined && cloud.things.get(id)!.origin.startedAt >= since;
    if (!one?.isAtRest || startedAt < since || isOwn) return;
    const path = await pathTo(scene, stackId, resource);
    if (!isShown(one.plan, request, path))
      throw new Violation(
        'more than planned',
        `${top.tags[0]} does not show the ${verb} of ${path} ${id ?? ''}`,
      );
    world.count('action held to a plan');
  });

  await user.overlap(world.between(2, 5), async (index) => {
    if (index > 0 && random.chance(25)) return user.sendAny();
    if (saved.size > 0 && random.chance(20)) return apply(random.pick([...saved.values()]));
    if (random.chance(70)) await scene.untilEnded();
    const one = await save();
    if (random.chance(15)) await user.sendAny();
    return one && Promise.all(random.several(1, 2, () => apply(one)));
  });
  world.endFaults();
  await scene.untilStill();
  const last = await save(user.cleanRequest());
  const reply = last && (await apply(last));
  await scene.untilStill();
  const { view } = (await scene.look()) ?? {};
  if (reply !== 'done' || view?.status !== 'COMPLETE' || planOf(view) !== last)
    throw new Violation(
      'differs from the template',
      `the last plan is ${reply}: ${view && stateOf(view)} ${view?.reason}`,
    );
  await user.deleteCleanly();
  // With the stack gone, nothing but its having run stands in the way of the plan that made it.
  for (const one of saved.values()) {
    const runs = (await Promise.all(one.runs.map(({ id }) => scene.look(id)))).filter(Boolean);
    if (runs.length > 1 || (runs.length === 1 && (await apply(one)) !== 'refused'))
      throw new Violation('outdated plan runs', `${one.runs[0]?.tags[0]} runs twice`);
  }
}
