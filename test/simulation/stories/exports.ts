// Two stacks compete to export two names, and two others stand things on what they import.
import type { StackRequest } from '../../../shared/protocol/requests.ts';
import { PATIENT_MINUTES, stateOf, type Scene } from '../scene.ts';
import { Violation } from '../world.ts';

const [EXPORTERS, IMPORTERS] = [
  ['one', 'two'],
  ['app', 'job'],
];
const NAMES = ['x', 'y'];
const KINDS = ['Fake::Instant', 'Fake::Slow', 'Fake::Cancellable'];

const [IN_USE, TAKEN] = ['it is imported by', 'already exports'];
const REASONS = [IN_USE, TAKEN, 'does not exist in', 'no longer exists', 'has changed since it was read'];
const REFUSED = new RegExp(REASONS.join('|'));

function requestFor(body: object, names: readonly string[], isNested: boolean): StackRequest {
  // The description tells an onlooker what the stack exports.
  const template = (rest: object) =>
    JSON.stringify({ AWSTemplateFormatVersion: '2010-09-09', Description: `[${names.join('')}]`, ...rest });
  const Inner = { Type: 'AWS::CloudFormation::Stack', Properties: { TemplateURL: 'inner.yaml' } };
  return {
    template: { file: 'top.yaml', text: template(isNested ? { Resources: { Inner } } : body) },
    files: new Map([['inner.yaml', template(body)]]),
    timeoutMinutes: PATIENT_MINUTES,
  };
}

/** Asks the cloud who uses what, and not the engine. */
async function checkInUse({ cloud, observer }: Scene): Promise<void> {
  const users = cloud.alive().filter(({ settings }) => settings.link);
  const listed = users.length > 0 ? await observer.exports() : [];
  for (const { id, settings } of users) {
    const value = listed.find(({ name }) => name === settings.note)?.value;
    if (value !== settings.link)
      throw new Violation(
        'export in use',
        `${id} imports ${settings.link} as ${JSON.stringify(settings.note)}, which is now ${value}`,
      );
  }
}

/** A stack that has completed owns each name that it exports, so no two can have completed with one name. */
async function checkOwners(scene: Scene): Promise<void> {
  const listed = await scene.observer.exports();
  for (const view of await scene.observer.stacks()) {
    if (!['CREATE_COMPLETE', 'UPDATE_COMPLETE'].includes(stateOf(view))) continue;
    const things = await scene.thingsOf((await scene.look(view.id))!);
    for (const name of NAMES) {
      const found = listed.find((one) => one.name === name);
      const owner = found && (await scene.look(found.stack.id))!.view;
      const source = (things.get(name) ?? things.get(`Inner/${name}`))?.id;
      const isRight = view.description!.includes(name)
        ? owner?.rootId === view.id && found?.value === source
        : owner?.rootId !== view.id;
      if (!isRight)
        throw new Violation(
          'export owner',
          `${view.name} exports ${view.description}, but ${name} is ${found?.value} of ${owner?.name}`,
        );
    }
  }
}

export async function exports(scene: Scene): Promise<void> {
  const { world, cloud } = scene;
  const { random } = world;
  const [Type, nested] = [random.pick(KINDS), [...EXPORTERS, ...IMPORTERS].filter(() => random.chance(25))];
  const values = new Map<string, string>();

  const countRefusal = (reason: string): void => {
    if (reason.includes(IN_USE)) world.count('export kept for its importer');
    if (reason.includes(TAKEN)) world.count('export name refused');
  };
  const deploy = (stack: string, body: object, names: readonly string[]) => {
    const request = requestFor(body, names, nested.includes(stack));
    return scene.deploy(stack, { ...request, disableRollback: random.chance(50) }, REFUSED);
  };
  function exporting(stack: string, names: readonly string[]) {
    const each = (make: (name: string) => object) =>
      Object.fromEntries(names.map((name) => [name, make(name)]));
    const Resources = each(() => ({ Type, Properties: { zone: random.pick(['east', 'west']) } }));
    const Outputs = each((Name) => ({ Value: { Ref: Name }, Export: { Name } }));
    return deploy(stack, { Resources, Outputs }, names);
  }
  function importing(stack: string) {
    const note = random.pick(['x', 'x', 'x', 'y', undefined]);
    const Properties = {
      link: note && { 'Fn::ImportValue': note },
      note,
      zone: random.pick(['east', 'west']),
    };
    return deploy(stack, { Resources: { user: { Type, Properties } } }, []);
  }
  function sendAny() {
    const stack = random.pick([...EXPORTERS, ...IMPORTERS, 'one']);
    const roll = random.below(100);
    if (roll < 20) return scene.sendTo(stack, 'delete', (one) => one.delete());
    if (roll < 27) return scene.cancel(stack, random.chance(50));
    return IMPORTERS.includes(stack)
      ? importing(stack)
      : exporting(
          stack,
          NAMES.filter(() => random.chance(60)),
        );
  }

  scene.explained.push(...REASONS);
  scene.checkFailuresAreExplained();
  scene.onRefusal = countRefusal;
  scene.onWrite.push(async ({ pk }) => (pk.startsWith('exports#') ? checkInUse(scene) : undefined));
  scene.onEnd.push(async ({ view }) => {
    countRefusal(view.reason);
    await checkInUse(scene);
    await checkOwners(scene);
    for (const { name, value } of await scene.observer.exports()) {
      if ((values.get(name) ?? value) !== value) world.count('export changed');
      values.set(name, value);
    }
  });
  cloud.onRequest.push(async ({ verb, settings }) => {
    if (verb !== 'delete' && settings.link) world.count('export imported');
    await checkInUse(scene);
  });

  await Promise.all(
    EXPORTERS.map(async (stack, index) => (index === 0 || random.chance(40)) && exporting(stack, ['x'])),
  );
  await scene.untilEnded();
  await scene.overlap(world.between(4, 8), () => Promise.all(random.several(1, 2, sendAny)));
  world.endFaults();
  await scene.deleteAll([...IMPORTERS, ...EXPORTERS]);
}
