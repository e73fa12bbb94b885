// What `plan` and `up` share: from the command line to a request's body, and the API's plan for it.
import { isTemplateError, TemplateError, type Diagnostic } from '../../shared/values/diagnostics.ts';
import { isUrl } from '../../shared/template/files.ts';
import { isMap } from '../../shared/values/values.ts';
import { synthesisHint } from '../common/assembly-folder.ts';
import { ApiError, unlessMissing, type StackApi } from '../common/api.ts';
import type { Bundle } from '../common/bundle.ts';
import { diagnosticLines } from '../common/diagnostics.ts';
import type { InputOptions, PackageOptions } from '../common/options.ts';
import { member } from '../common/replies.ts';
import type { Session } from '../common/session.ts';
import { note, type Line } from '../common/terminal.ts';
import { leftOutLines } from './left-out.ts';
import { readPlan, type Plan } from './plan.ts';
import { planLines } from './render.ts';

export interface ProposalOptions extends InputOptions, PackageOptions {
  readonly existing?: boolean;
  readonly simulate?: boolean;
  readonly full?: boolean;
  readonly refresh?: boolean;
  readonly timeout?: number;
  readonly tag?: readonly string[];
  readonly rollback?: boolean;
  readonly protect?: boolean;
  /** For each of its AWS resources. */
  readonly resourceTags?: Readonly<Record<string, string>>;
}

interface Planned {
  /** Absent if it is to be created. */
  readonly stack: StackApi | undefined;
  readonly plan: Plan;
  readonly lines: readonly Line[];
}

interface Parts {
  readonly bundle: Bundle;
  readonly body: object;
  readonly warnings: readonly Diagnostic[];
  /** What to add to the API's complaint. */
  readonly hint?: string;
}

export class Proposal {
  readonly method: 'PUT' | 'PATCH';
  readonly body: object;

  static async of(
    session: Session,
    name: string,
    template: string | undefined,
    options: ProposalOptions,
  ): Promise<Proposal> {
    const { existing, simulate } = options;
    const { cloud } = session.options;
    if (simulate && cloud) throw new Error(`--simulate touches no cloud, so it takes no --cloud ${cloud}`);
    if (template === undefined && !existing)
      throw new Error(
        `Give the stack's name and then a template, or pass --existing to keep the stack's${synthesisHint(name)}`,
      );
    const { Bundle, URL_HINT } = await import('../common/bundle.ts');
    const bundle = new Bundle(session, template, options);
    const { body, warnings } = await bundle.request(async () => {
      if (template !== undefined) return undefined;
      const parameters = member((await (await session.api.stack(name)).state()).raw, 'parameters');
      return isMap(parameters) ? parameters.keys() : undefined;
    });
    return new Proposal(session, name, options, {
      bundle,
      body: {
        ...body,
        timeout_mins: options.timeout,
        tags: options.tag,
        termination_protection: options.protect,
        cloud_settings: options.resourceTags && { tags: options.resourceTags },
        disable_rollback: options.rollback === undefined ? undefined : !options.rollback,
        // Whoever asks for a cloud must not get a simulation.
        simulate: cloud ? false : simulate,
      },
      warnings,
      hint: session.home && !cloud && isUrl(template ?? '') ? URL_HINT : undefined,
    });
  }

  private constructor(
    private readonly session: Session,
    readonly name: string,
    private readonly options: ProposalOptions,
    private readonly parts: Parts,
  ) {
    this.method = options.existing ? 'PATCH' : 'PUT';
    this.body = parts.body;
  }

  async plan(save?: boolean): Promise<Planned> {
    const { session, name, options } = this;
    const body = { ...this.body, save };
    const { api } = session;
    const stack = await (options.existing ? api.stack(name) : api.stack(name).catch(unlessMissing));
    if (!stack) await checkRegion(session);
    else if (!options.existing) note(await leftOutLines(stack, options));
    const asked = stack
      ? stack.call(this.method, '/plan', {
          body: { ...body, refresh: options.refresh, brief: !session.options.json },
        })
      : api.call('POST', '/stacks/plan', { body: { stack_name: name, ...body }, repeatable: true });
    const plan = readPlan(await this.explained(asked));
    if (options.simulate) session.markSimulated(name);
    note(diagnosticLines(this.parts.warnings));
    const heading = { name: stack?.name ?? name, simulated: session.isSimulated };
    return { stack, plan, lines: planLines(plan, heading, options) };
  }

  /** The local code that the template names, once the plan is going to run. */
  upload(): Promise<void> {
    return this.parts.bundle.upload();
  }

  /** Puts the API's complaints in terms of the user's files. */
  async explained<T>(call: Promise<T>): Promise<T> {
    const { bundle, hint } = this.parts;
    try {
      return await call;
    } catch (error) {
      if (isTemplateError(error)) throw new TemplateError(bundle.explain(error.diagnostics));
      throw hint && error instanceof ApiError && error.status === 400
        ? new Error(`${error.message}. ${hint}`)
        : error;
    }
  }
}

/** A host that is already running has a region of its own. */
async function checkRegion({ api, options: { region } }: Session): Promise<void> {
  const place = region === undefined ? undefined : await api.place();
  if (place && place.region !== region)
    throw new Error(
      `The host that would make it works in ${place.region}, so it takes no --region ${region}`,
    );
}
