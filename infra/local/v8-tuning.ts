// V8's defaults suit a browser. With a flag changed, Node's own modules load more slowly, so none is changed early.
import { availableParallelism } from 'node:os';

/** A smaller heap is not worth the collections. */
const LARGE_BYTES = 96 * 2 ** 20;
const LOOK_EVERY_MS = 200;

/** The flags that are not as usual, each with what puts it back. */
const changed = new Map<string, number>();

function setFlag(name: string, value: number): void {
  process.getBuiltinModule('node:v8').setFlagsFromString(`--${name}=${value}`);
}

function change(name: string, value: number, usual: number): void {
  changed.set(name, usual);
  setFlag(name, value);
}

/** V8 ties the bytecode that a command leaves to its flags. */
export function restoreFlags(): void {
  for (const [name, usual] of changed) setFlag(name, usual);
  changed.clear();
}

/**
 * The optimizer takes on hundreds of functions in the engine's first second. With no core to spare, that slows the
 * work more than their code speeds it up. The flag is Node 20's.
 */
export function delayOptimizing(): void {
  if (process.versions.node.startsWith('20.') && availableParallelism() <= 2)
    change('interrupt-budget', 600_000, 67_584);
}

/**
 * A large heap means long work, which repays the optimizer. V8 would also let it grow to four times what is in use
 * before it collects.
 */
export function watchHeap(): void {
  const look = (): void => {
    if (process.memoryUsage().heapTotal <= LARGE_BYTES) return;
    clearInterval(timer);
    restoreFlags();
    change('heap-growing-percent', 30, 0);
  };
  const timer = setInterval(look, LOOK_EVERY_MS).unref();
}
