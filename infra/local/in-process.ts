// The engine with both state machines running in this process.
import { Engine, type EngineOptions } from '../../shared/assembly.ts';
import type { Invocation, NodeRef, OperationRef } from '../../shared/protocol/workflows.ts';
import { operationMachine, resourceMachine } from '../workflows/definitions.ts';
import { LocalWorkflows, type LocalWorkflowsOptions } from './asl/local-workflows.ts';

export type InProcessOptions = Omit<EngineOptions, 'workflows'> &
  Pick<LocalWorkflowsOptions, 'onExecutionEnd' | 'defer'> & {
    /** Makes each call of a handler. */
    readonly invoke?: (handler: () => Promise<unknown>) => Promise<unknown>;
  };

export function inProcess(options: InProcessOptions): { engine: Engine; workflows: LocalWorkflows } {
  const { invoke = (handler) => handler() } = options;
  const workflows: LocalWorkflows = new LocalWorkflows({
    definitions: { operation: operationMachine('operation'), resource: resourceMachine('step') },
    invoke: (handler, payload: unknown) =>
      invoke(() =>
        handler === 'step'
          ? engine.step(payload as Invocation<NodeRef>)
          : engine.operation(payload as Invocation<OperationRef>),
      ),
    clock: options.clock,
    random: options.random,
    defer: options.defer,
    onExecutionEnd: options.onExecutionEnd,
  });
  const engine = new Engine({ ...options, workflows });
  return { engine, workflows };
}
