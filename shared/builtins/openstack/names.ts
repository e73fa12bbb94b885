// Checks the names in a plan against the cloud, so that a wrong one is refused before anything is made.
import pMap from 'p-map';
import { ifKnown, scalarText, type Review, type ReviewedResource } from '../../plugin.ts';
import type { OpenStack } from './client/client.ts';
import { BadName, hasStatus } from './client/errors.ts';
import { SERVICES } from './client/services.ts';
import { referencesIn, type Reference } from './rest/fields.ts';
import { find } from './rest/items.ts';
import { kindAskedBy, type Kind } from './rest/kinds.ts';
import { TYPES } from './types.ts';

const AT_ONCE = 8;

interface Question {
  readonly kind: Kind;
  readonly name: string;
  refuse(phrase: string): void;
}

/** An update does not ask about the names that it keeps: an image that has since gone must not block it. */
function questionsOf(resource: ReviewedResource): Question[] {
  const { type, change, properties, previous } = resource;
  const fields = TYPES.get(type)?.properties ?? {};
  const kept = change === 'update' && previous ? referencesIn(fields, previous.partial) : [];
  const isNew = ({ kind, name }: Reference): boolean =>
    !kept.some((one) => one.kind === kind && one.name === name);
  const given = change === 'none' ? [] : (ifKnown(() => referencesIn(fields, properties.partial)) ?? []);
  return given
    .filter(isNew)
    .map(({ kind, name, path }) => ({ kind, name, refuse: (phrase) => resource.refuse(phrase, ...path) }));
}

async function faultOf(
  review: Review,
  cloud: OpenStack,
  { kind, name }: Question,
): Promise<string | undefined> {
  const makers = review.resources.filter(
    ({ type, change }) => change !== 'none' && kind.madeBy?.includes(type),
  );
  // Keystone's `name{domain}` may be about to be made too.
  const domain = kind.service === 'identity' ? (/\{.*\}$/.exec(name)?.[0] ?? '') : '';
  const nameOf = ({ properties }: ReviewedResource) =>
    ifKnown(() => (properties.string('name') ?? '') + domain);
  if (!(await cloud.has(kind.service)))
    return `cannot be found: the cloud has no ${SERVICES[kind.service].title}`;
  try {
    const found = await find(cloud, kind, name);
    const twin =
      !domain && found.id !== name && makers.some((one) => one.change === 'create' && nameOf(one) === name);
    const isHidden = kind.prefersOwn && found['project_id'] !== (await cloud.identity()).project.id;
    return twin && !isHidden
      ? `is the name of the ${kind.noun} ${found.id}, and of one that this stack makes. Use get_resource, or the ID`
      : undefined;
  } catch (error) {
    // Some collections can be used but not read.
    if (hasStatus(error, 403)) return undefined;
    if (!(error instanceof BadName)) throw error;
    const mayBeMade = !review.isComplete || makers.some((one) => (nameOf(one) ?? name) === name);
    return error.matches === 0 && mayBeMade ? undefined : error.phrase;
  }
}

async function checkServices({ resources }: Review, cloud: OpenStack): Promise<void> {
  for (const resource of resources) {
    const service = TYPES.get(resource.type)?.service;
    if (service && resource.change !== 'none' && !(await cloud.has(service)))
      resource.refuse(
        `${resource.type} needs ${SERVICES[service].title}, which the cloud does not have in ${cloud.region}`,
      );
  }
}

export async function reviewNames(review: Review, cloud: OpenStack): Promise<void> {
  await checkServices(review, cloud);
  const ofParameters = review.parameters.flatMap((parameter): Question[] => {
    const [kind, name] = [kindAskedBy(parameter.constraint), scalarText(parameter.value)];
    // Empty text is how templates say "none".
    return kind && name ? [{ kind, name, refuse: (phrase) => parameter.refuse(phrase) }] : [];
  });
  const answers = new Map<string, Promise<string | undefined>>();
  const ask = async (question: Question): Promise<string | undefined> => {
    const key = `${question.kind.noun} ${question.name}`;
    if (!answers.has(key)) answers.set(key, faultOf(review, cloud, question));
    return answers.get(key);
  };
  const questions = [...ofParameters, ...review.resources.flatMap(questionsOf)];
  const faults = await pMap(questions, ask, { concurrency: AT_ONCE });
  for (const [index, fault] of faults.entries()) if (fault) questions[index]?.refuse(fault);
}
