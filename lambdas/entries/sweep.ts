import type { Settings } from '../../shared/engine/runtime/setup.ts';
import { sweep } from '../machines.ts';
import { startRuntime } from '../runtime/runtime.ts';

export function createHandler(settings: Settings): () => Promise<void> {
  const { engine } = startRuntime(settings);
  return () => sweep(engine);
}
