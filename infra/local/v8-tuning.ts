// V8's defaults suit a browser. With a flag changed, Node's own modules load more slowly, so none is changed early.
import { availableParallelism } from 'node:os';

/** A smaller heap is not worth many collections. */
const SMALL_BYTES = 64 * 2 ** 20;
const LARGE_BYTES = 96 * 2 ** 20;
const LOOK_EVERY_MS = 200;
const LONG_RUN_MS = 1000;

/** Node 20's. */
const USUAL_BUDGET = '--interrupt-budget=67584';
const USUAL_GROWTH = '--heap-growing-percent=0';

/** What puts back each flag that is not as usual. */
const restoring = new Set<string>();

function setFlag(flag: string): void {
  process.getBuiltinModule('node:v8').setFlagsFromString(flag);
}

function change(flag: string, usual: string): void {
  restoring.add(usual);
  setFlag(flag);
}

/** V8 ties the bytecode that a command leaves to its flags. */
export function restoreFlags(): void {
  for (const usual of restoring) setFlag(usual);
  restoring.clear();
}

/**
 * The optimizer takes on hundreds of functions in the engine's first second. With no core to spare, that slows the
 * work more than their code speeds it up.
 */
export function delayOptimizing(): void {
  if (process.versions.node.startsWith('20.') && availableParallelism() <= 2)
    change('--interrupt-budget=600000', USUAL_BUDGET);
}

/** V8 would let the heap grow to four times what is in use. A large one also means long work, which repays the optimizer. */
export function watchHeap(): void {
  const look = (): void => {
    const { heapTotal } = process.memoryUsage();
    if (heapTotal > SMALL_BYTES) change('--heap-growing-percent=50', USUAL_GROWTH);
    if (heapTotal <= LARGE_BYTES) return;
    clearInterval(timer);
    if (restoring.delete(USUAL_BUDGET)) setFlag(USUAL_BUDGET);
    change('--heap-growing-percent=20', USUAL_GROWTH);
  };
  const timer = setInterval(look, LOOK_EVERY_MS).unref();
}

/** V8 would otherwise collect the start's garbage in the middle of a server's first request. */
export function collectWhileIdle(): void {
  // A large heap is left to `watchHeap`, which also lowers this once a small one has grown.
  if (restoring.has(USUAL_GROWTH) || process.memoryUsage().heapTotal > SMALL_BYTES) return;
  change('--heap-growing-percent=400', USUAL_GROWTH);
  setFlag('--expose-gc');
  process.getBuiltinModule('node:vm').runInNewContext('gc()');
  setFlag('--no-expose-gc');
}

/** After some collections V8 drops the bytecode that has not run again, which is just what the next start needs. */
export function keepBytecode(): void {
  setTimeout(() => change('--no-flush-bytecode', '--flush-bytecode'), LONG_RUN_MS).unref();
}
