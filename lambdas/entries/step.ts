import type { Settings } from '../../shared/engine/setup.ts';
import type { Invocation, NodeRef, Verdict } from '../../shared/engine/workflows.ts';
import { takeTurn } from '../machines.ts';
import { startRuntime } from '../runtime/runtime.ts';

export function createHandler(settings: Settings): (event: Invocation<NodeRef>) => Promise<Verdict> {
  const { engine } = startRuntime(settings);
  return (event) => takeTurn(event, (turn) => engine.step(turn));
}
