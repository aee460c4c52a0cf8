import { setTimeout } from 'node:timers/promises';

export interface Clock {
  now(): number;
  /** Rejects when the signal aborts. */
  sleep(ms: number, signal: AbortSignal): Promise<void>;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  sleep: (ms, signal) => setTimeout(ms, undefined, { signal }),
};

/** A short, growing wait for trouble that usually clears at once, such as a lost race. */
export const shortPauseMs = (attempt: number) => 5 * 2 ** attempt * Math.random();
