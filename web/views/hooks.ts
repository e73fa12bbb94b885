import { useCallback, useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../shared/values/diagnostics.ts';
import { hrefOf, placeOf, type Place } from '../model/place.ts';

const BUSY_POLL_MS = 700;
const RESTING_POLL_MS = 3_000;
const LONGEST_POLL_MS = 15_000;

export function usePlace(): Place {
  const [place, setPlace] = useState(() => placeOf(location.hash));
  useLayoutEffect(() => {
    const follow = (): void => setPlace(placeOf(location.hash));
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  return place;
}

export function go(place: Place): void {
  location.hash = hrefOf(place);
}

/** For a change too small to deserve a step of the Back button. */
export function adjust(changes: Partial<Place>): void {
  history.replaceState(null, '', hrefOf({ ...placeOf(location.hash), ...changes }));
  dispatchEvent(new Event('hashchange'));
}

export interface Loaded<T> {
  /** The last that arrived, which outlasts a failure. */
  readonly value?: T;
  readonly error?: string;
}

/** Loads again when one of `inputs` changes, and keeps the old value meanwhile. */
export function useLoaded<T>(load: () => Promise<T>, inputs: readonly unknown[]): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  const turns = useRef({ asked: 0, shown: 0 }).current;
  useEffect(() => {
    const turn = ++turns.asked;
    const show = (next: (before: Loaded<T>) => Loaded<T>): void => {
      if (turn < turns.shown) return;
      turns.shown = turn;
      setLoaded(next);
    };
    load().then(
      (value) => show(() => ({ value })),
      (error: unknown) => show(({ value }) => ({ value, error: messageOf(error) })),
    );
  }, inputs);
  return loaded;
}

/** Secrets are fetched only once the user asks, and are off the page as soon as they are hidden again. */
export function useRevealed<T>(
  load: () => Promise<T>,
  inputs: readonly unknown[],
): Loaded<T> & { readonly verb: 'Reveal' | 'Hide'; readonly toggle: () => void } {
  const [isOn, setOn] = useState(false);
  const loaded = useLoaded(async () => (isOn ? load() : undefined), [isOn, ...inputs]);
  return { ...(isOn && loaded), verb: isOn ? 'Hide' : 'Reveal', toggle: () => setOn(!isOn) };
}

/** Polls while the page is visible, and never so often that looking slows the work. A new `load` starts afresh. */
export function usePolled<T>(
  load: () => Promise<T>,
  isBusy: (value: T) => boolean,
): Loaded<T> & { readonly refresh: () => void } {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  const wake = useRef<() => void>(() => {});
  useEffect(() => {
    let stopped = false;
    const look = async (): Promise<number> => {
      const start = performance.now();
      try {
        const value = await load();
        if (!stopped) setLoaded((before) => (before.value === value && !before.error ? before : { value }));
        return Math.max(isBusy(value) ? BUSY_POLL_MS : RESTING_POLL_MS, 3 * (performance.now() - start));
      } catch (error) {
        if (!stopped) setLoaded(({ value }) => ({ value, error: messageOf(error) }));
        return RESTING_POLL_MS;
      }
    };
    const run = async (): Promise<void> => {
      while (!stopped) {
        const woken = new Promise<void>((resolve) => (wake.current = resolve));
        const pause = Math.min(await look(), LONGEST_POLL_MS);
        await Promise.race([woken, new Promise((resolve) => setTimeout(resolve, pause))]);
        if (document.hidden) await woken;
      }
    };
    const onVisibility = (): void => wake.current();
    document.addEventListener('visibilitychange', onVisibility);
    void run();
    return () => {
      stopped = true;
      document.removeEventListener('visibilitychange', onVisibility);
    };
  }, [load]);
  return { ...loaded, refresh: useCallback(() => wake.current(), []) };
}

/** The time, which moves on each second while `running`. */
export function useNow(running: boolean): number {
  const [, setTick] = useState(0);
  useEffect(() => {
    if (!running) return undefined;
    const timer = setInterval(() => setTick((tick) => tick + 1), 1_000);
    return () => clearInterval(timer);
  }, [running]);
  return Date.now();
}

/** Runs what a button asks for, one at a time, and keeps the API's refusal for showing. */
export function useCommand(onDone: () => void): {
  readonly run: (command: () => Promise<void>) => void;
  readonly pending: boolean;
  readonly error?: string;
} {
  const [state, setState] = useState<{ pending: boolean; error?: string }>({ pending: false });
  const run = (command: () => Promise<void>): void => {
    if (state.pending) return;
    setState({ pending: true });
    command().then(
      () => {
        setState({ pending: false });
        onDone();
      },
      (error: unknown) => setState({ pending: false, error: messageOf(error) }),
    );
  };
  return { ...state, run };
}
