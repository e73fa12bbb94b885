import type { Invocation, NodeRef, Verdict } from '../../shared/protocol/workflows.ts';
import { takeTurn } from '../machines.ts';
import { startRuntime, type HandlerSettings } from '../runtime/runtime.ts';

export function createHandler(settings: HandlerSettings): (event: Invocation<NodeRef>) => Promise<Verdict> {
  const { engine } = startRuntime(settings);
  return (event) => takeTurn(event, (turn) => engine.step(turn));
}
