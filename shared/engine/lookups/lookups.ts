// Answers a stack's lookups. Parameters, imports and whatever a condition reads are pinned in the definition,
// so that every step agrees on them. Dynamic references are read afresh, by the step that needs them.
import pMap from 'p-map';
import { NotLoaded } from '../../definition/interruptions.ts';
import { isNested } from '../../definition/resource-plugin.ts';
import type { DefinitionParts } from '../../definition/stack-definition.ts';
import { LOOKUP_CLOUD_HINT, surveyLookups, type Need } from '../../check/lookups.ts';
import { filesInMemory } from '../../check/submission.ts';
import type { StackSpec } from '../../check/tree.ts';
import {
  LOOKUP_NOUNS,
  lookupKey,
  needsCloud,
  type Answer,
  type Answers,
  type Lookup,
} from '../../builtins/cloudformation/format/lookups.ts';
import { CFN } from '../../builtins/cloudformation/format/names.ts';
import { Diagnostics } from '../../values/diagnostics.ts';
import type { Location, StackIdentifier } from '../../template/format.ts';
import { isKnown, type Value } from '../../values/values.ts';
import type { Host } from '../runtime/host.ts';
import type { Decision } from '../planner/forecast.ts';
import type { LiveParts } from '../live/live-stack.ts';
import { readFromCloud } from '../../builtins/aws/lookups/cloud-values.ts';
import { Exports } from './exports.ts';
import { cfnUrl } from './stack-url.ts';
import { madeUp } from '../../builtins/aws/lookups/made-up.ts';

const PARALLEL_LOOKUPS = 4;
/** The types that may write what a dynamic reference reads. */
const WRITERS = /^AWS::(?:SSM|SecretsManager)::|^Custom::|::CustomResource$/;

async function fetchAnswer(host: Host, project: string, location: Location, lookup: Lookup): Promise<Answer> {
  const { simulated } = location;
  if (lookup.kind === 'cfn-url') return cfnUrl(host, lookup.name);
  if (lookup.kind === 'export') {
    const answer = await new Exports(host, project, simulated).read(lookup);
    return simulated && 'problem' in answer ? madeUp(lookup, location) : answer;
  }
  if (simulated) return madeUp(lookup, location);
  if (!host.options.cloud) return { problem: 'is in the cloud', hint: LOOKUP_CLOUD_HINT };
  return readFromCloud(host, project, lookup);
}

function isAlwaysPinned({ kind }: Lookup): boolean {
  return kind === 'parameter' || kind === 'export';
}

/** For evaluating a definition with no resources, and with only these answers. */
export function partsWith(host: Host, spec: StackSpec, identifier: StackIdentifier): DefinitionParts {
  return {
    ...spec,
    identifier,
    plugins: host.setup.plugins,
    files: filesInMemory(new Map(), false),
    lookUp: (lookup) => spec.pinned?.get(lookupKey(lookup))?.answer,
  };
}

/** A name that derives from a hidden value stays out of messages. */
function shownName(spec: StackSpec, { name }: Lookup): string {
  const isIn = (value: Value): boolean => typeof value === 'string' && value !== '' && name.includes(value);
  const isHidden = [...spec.parameters.values()].some(
    ({ value, secret }) => secret && isKnown(value) && isIn(value),
  );
  return isHidden ? 'of a hidden name' : JSON.stringify(name);
}

/** Throws for every value that cannot be had. */
export async function pinLookups(
  host: Host,
  spec: StackSpec,
  identifier: StackIdentifier,
): Promise<StackSpec> {
  const { template, location } = spec;
  if (template.format !== CFN) return spec;
  const hasCloud = location.simulated === true || host.options.cloud !== undefined;
  const isPinned = ({ lookup, place }: Need): boolean =>
    (isAlwaysPinned(lookup) || place === 'condition') &&
    (needsCloud(lookup) ? hasCloud : lookup.kind === 'export');
  const fetched = new Map<string, { lookup: Lookup; answer: Answer }>();
  // One answer may settle a condition or a name, and so lead to other lookups.
  for (;;) {
    const needs = surveyLookups(partsWith(host, { ...spec, pinned: fetched }, identifier), true).filter(
      isPinned,
    );
    const wanted = new Map(needs.map((need) => [lookupKey(need.lookup), need]));
    const open = [...wanted].filter(([key]) => !fetched.has(key));
    const fetch = async ([key, { lookup }]: [string, Need]) =>
      [key, { lookup, answer: await fetchAnswer(host, identifier.project, location, lookup) }] as const;
    for (const entry of await pMap(open, fetch, { concurrency: PARALLEL_LOOKUPS })) fetched.set(...entry);
    if (open.length > 0) continue;
    const pinned = new Map([...fetched].filter(([key]) => wanted.has(key)));
    const diagnostics = new Diagnostics();
    for (const [key, { lookup, answer }] of pinned) {
      if (!('problem' in answer)) continue;
      const name = shownName(spec, lookup);
      const cause = answer.cause && name.startsWith('"') ? `: ${answer.cause}` : '';
      const message = `${LOOKUP_NOUNS[lookup.kind]} ${name} ${answer.problem}${cause}`;
      diagnostics.error('lookup-failed', message, wanted.get(key)?.at, answer.hint);
    }
    diagnostics.throwIfErrors();
    return pinned.size > 0 ? { ...spec, pinned } : spec;
  }
}

/** The lookups of one request or invocation, each made once. */
export class Lookups {
  /** Every answer that the stack, or one nested in it, is known to rest on. */
  readonly seen: Map<string, { lookup: Lookup; answer: Answer }>;
  readonly #fetched = new Map<string, Answer>();
  /** In a forecast: the resources that may write what is looked up, and all that come after them. */
  readonly #afterWriters = new Set<string>();
  #isTooEarly = false;

  constructor(
    private readonly host: Host,
    private readonly parts: Pick<LiveParts, 'spec' | 'identifier'>,
  ) {
    this.seen = new Map(parts.spec.pinned);
  }

  answer(lookup: Lookup): Answer | undefined {
    if (lookup.kind === 'cfn-url') return lookup.name === '' ? undefined : this.#latest(lookup);
    const pinned = this.parts.spec.pinned?.get(lookupKey(lookup));
    if (pinned || this.#isTooEarly) return pinned?.answer;
    const answer = this.#latest(lookup);
    // Only a nested stack's plan has these unpinned, and a sibling may make them before its turn comes.
    return isAlwaysPinned(lookup) && 'problem' in answer && answer.missing ? undefined : answer;
  }

  /** Whether a nested stack would now get other answers than `earlier`. */
  haveChanged(earlier: Answers | undefined): boolean {
    return [...(earlier?.values() ?? [])].some(({ lookup, answer: was }) => {
      if (this.#isTooEarly && needsCloud(lookup)) return true;
      const is = this.#latest(lookup);
      return 'problem' in was || 'problem' in is || was.value !== is.value || was.madeUp !== is.madeUp;
    });
  }

  /** Forecasts a resource. If one that it waits for may change what it looks up, that is not known yet. */
  async foresee(
    name: string,
    requires: readonly string[],
    forecast: () => Promise<Decision>,
  ): Promise<Decision> {
    this.#isTooEarly = requires.some((required) => this.#afterWriters.has(required));
    try {
      const decision = await forecast();
      const plugin = ['none', 'record'].includes(decision.change.kind) ? undefined : decision.wanted?.plugin;
      if (this.#isTooEarly || (plugin && (isNested(plugin) || WRITERS.test(plugin.type))))
        this.#afterWriters.add(name);
      return decision;
    } finally {
      this.#isTooEarly = false;
    }
  }

  #latest(lookup: Lookup): Answer {
    const key = lookupKey(lookup);
    const answer = this.#fetched.get(key);
    if (!answer) {
      const { identifier, spec } = this.parts;
      const fetch = () => fetchAnswer(this.host, identifier.project, spec.location, lookup);
      throw new NotLoaded(async () => this.#fetched.set(key, await fetch()));
    }
    if (!this.seen.has(key)) this.seen.set(key, { lookup, answer });
    return answer;
  }
}
