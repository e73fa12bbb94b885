import type { Invocation, OperationRef, Verdict } from '../../shared/protocol/workflows.ts';
import { takeTurn } from '../machines.ts';
import { startRuntime, type HandlerSettings } from '../runtime/runtime.ts';

export function createHandler(
  settings: HandlerSettings,
): (event: Invocation<OperationRef>) => Promise<Verdict> {
  const { engine } = startRuntime(settings);
  return (event) => takeTurn(event, (turn) => engine.operation(turn));
}
