// From a request to a checked definition.
import { checkSubmission, type Submission } from '../../check/submission.ts';
import type { StackSpec, Source } from '../../check/tree.ts';
import type { ValidationOptions } from '../../check/validate.ts';
import { builtInFile } from '../../builtins/openstack-on-aws/environment.ts';
import type { StackRecord } from '../../state/records.ts';
import { TemplateError } from '../../values/diagnostics.ts';
import { isUrl } from '../../template/files.ts';
import type { StackIdentifier } from '../../template/format.ts';
import { identical } from '../../values/values.ts';
import { unreachableBase } from '../lookups/stack-url.ts';
import { admit } from '../exports/links.ts';
import { refusedWarnings, type Deployment } from './unfollowed.ts';
import { gatherFiles, type Gathered } from './gather.ts';
import type { Host } from '../runtime/host.ts';
import type { StoredStack } from '../live/live-stack.ts';
import { Refusal } from '../../protocol/refusal.ts';
import type { CreateRequest, StackRequest, UpdateRequest } from '../../protocol/requests.ts';

const STACK_NAME = /^[A-Za-z][\w.-]{0,254}$/;
const LONGEST_TAG = 80;
const MOST_TAGS = 100;
/** An execution can run for a year. */
const LONGEST_TIMEOUT_MINUTES = 364 * 24 * 60;

export function isStackName(name: string): boolean {
  return STACK_NAME.test(name);
}

export function checkStackName(name: string): void {
  if (isStackName(name)) return;
  const rule =
    'it must start with a letter, hold only letters, digits, "_", "-" and ".", and have at most 255 characters';
  throw new Refusal('invalid', `Invalid stack name ${JSON.stringify(name.slice(0, 300))}: ${rule}`);
}

export function checkSettings({ tags = [], timeoutMinutes = 0 }: StackRequest): void {
  const bad = tags.find((tag) => tag.length > LONGEST_TAG || tag.includes(','));
  if (bad !== undefined)
    throw new Refusal(
      'invalid',
      `Invalid tag ${JSON.stringify(bad.slice(0, 100))}: a tag has no comma, and at most ${LONGEST_TAG} characters`,
    );
  if (tags.length > MOST_TAGS)
    throw new Refusal('invalid', `The stack is past the limit of ${MOST_TAGS} tags`);
  if (!(timeoutMinutes >= 0 && timeoutMinutes <= LONGEST_TIMEOUT_MINUTES)) {
    throw new Refusal(
      'invalid',
      `Invalid timeout ${timeoutMinutes}: it must be from 0 to ${LONGEST_TIMEOUT_MINUTES} minutes`,
    );
  }
}

async function sourceFrom(
  { options }: Host,
  project: string,
  { template, files }: CreateRequest,
): Promise<Source> {
  if (!template) throw new Refusal('invalid', 'No template specified');
  if (!('url' in template)) return template;
  const { url } = template;
  if (!files?.has(url) && !options.remoteFiles)
    throw new Refusal('invalid', `This host fetches no URLs. Send the text of ${url} instead`);
  const text = files?.get(url) ?? (await options.remoteFiles?.fetch(url, project));
  if (text === undefined) throw new Refusal('invalid', `There is no template at ${url}`);
  return { file: url, text };
}

export async function submissionFrom(
  host: Host,
  project: string,
  request: CreateRequest,
): Promise<Deployment> {
  const {
    files = new Map<string, string>(),
    relative = false,
    environment,
    environmentFiles,
    parameters,
    legacyFiles,
  } = request;
  const template = await sourceFrom(host, project, request);
  return {
    template,
    files,
    legacyFiles,
    running: async () => (request.adopt === undefined ? [] : [template.text, ...files.values()]),
    relative,
    environment,
    environmentFiles,
    parameters,
  };
}

export async function updateFrom(
  { host, stack, stored }: StoredStack,
  request: UpdateRequest,
): Promise<Deployment> {
  const { template, environment, parameters } = stored.spec;
  const before = {
    previous: new Map([
      ...parameters,
      ...[...environment.parameters].filter(([, { value }]) => value !== null),
    ]),
    running: async () => [(await stored.source()) ?? '', ...(await stored.allFiles()).values()],
  };
  if (!request.existing) return { ...(await submissionFrom(host, stack.project, request)), ...before };
  const kept = {
    template: { file: template.file, text: (await stored.source()) ?? '', legacy: !template.strict },
    relative: stored.bundle.relative,
  };
  const submission = await submissionFrom(
    host,
    stack.project,
    request.template ? request : { ...request, ...kept },
  );
  const files = new Map([...(await stored.allFiles()), ...submission.files]);
  const legacyFiles = new Set(
    [...files.keys()].filter((name) => !submission.files.has(name) && stored.files.isLegacy(name)),
  );
  return {
    ...submission,
    ...before,
    files,
    legacyFiles,
    base: environment,
    clearParameters: request.clearParameters,
  };
}

export type Placement = Pick<StackRecord, 'simulated' | 'home'>;

/** Checks the whole tree, fetching what it names by URL. */
export async function examine(
  host: Host,
  submission: Submission,
  identifier: StackIdentifier,
  options: ValidationOptions,
  { simulated, home }: Placement = {},
): Promise<Gathered> {
  const { remoteFiles, cloud } = host.options;
  const here = home ? host.setup.locate(home.region) : host.setup.location;
  const roleAccount = host.options.settings?.roleAccounts?.get(identifier.project);
  const location = {
    ...here,
    ...(simulated && { simulated }),
    ...(roleAccount && roleAccount !== here.account && { roleAccount }),
  };
  const setup = { ...host.setup, location, refusesCloud: options.deploying && !simulated && !cloud };
  if (!remoteFiles && !submission.environmentFiles?.some(builtInFile))
    return { submission, checked: checkSubmission(setup, submission, identifier, options) };
  const fetch = async (name: string) =>
    isUrl(name) ? remoteFiles?.fetch(name, identifier.project) : undefined;
  return gatherFiles(setup, submission, fetch, options, identifier);
}

export interface Accepted {
  readonly submission: Submission;
  readonly spec: StackSpec;
  readonly unvalidated: boolean;
  /** Where the stack's cloud resources are, or will be. */
  readonly home: StackRecord['home'];
}

/** Throws every mistake at once. */
export async function accept(
  host: Host,
  given: Deployment,
  identifier: StackIdentifier,
  placement: Placement,
): Promise<Accepted> {
  const { simulated } = placement;
  const limit = host.clock.now() + (host.options.validationSeconds ?? Infinity) * 1000;
  const { submission, checked } = await examine(
    host,
    given,
    identifier,
    {
      deploying: true,
      unreachableBase: simulated ? undefined : unreachableBase(host, identifier.project),
      outOfTime: () => host.clock.now() > limit,
    },
    placement,
  );
  const errors = checked.diagnostics.filter(({ severity }) => severity === 'error');
  if (!simulated) errors.push(...(await refusedWarnings(checked.diagnostics, submission, given.running)));
  if (errors.length > 0 || !checked.spec) throw new TemplateError(errors);
  const spec = await admit(host, checked.spec, identifier);
  const { region, account } = spec.location;
  const home = placement.home ?? (checked.usesCloud && !simulated ? { region, account } : undefined);
  return { submission, spec, unvalidated: !checked.complete, home };
}

export function checkImmutables(before: StackSpec, after: StackSpec): void {
  const changed = [...before.template.parameters.values()].filter(({ name, immutable }) => {
    const [was, is] = [before.parameters.get(name), after.parameters.get(name)];
    return immutable && was && is && !identical(was.value, is.value);
  });
  if (changed.length === 0) return;
  throw new Refusal(
    'immutable',
    `These parameters are immutable, and cannot be changed: ${changed.map(({ name }) => name).join(', ')}`,
  );
}
