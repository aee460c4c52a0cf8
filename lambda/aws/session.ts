import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import { allDone } from './batches.ts';
import { CONCURRENCY, closeIdleSockets } from './client-config.ts';
import { type Clock, shortPauseMs, systemClock } from './clock.ts';

/** A little under the five seconds that are promised, since timers fire late. */
const REQUEST_TIMEOUT_MS = 4500;
const FIRST_BACKOFF_MS = 1000;
const MAX_BACKOFF_MS = 60_000;

export interface Call {
  system: 'aws.dynamodb' | 'aws_sqs';
  operation: string;
  /** The table or queue. */
  target: string;
  /** The row, when the call is about only one. */
  key?: string;
}

export interface SessionOptions {
  /** Ends everything that is in flight. */
  signal: AbortSignal;
  /** Milliseconds until retrying must stop, given the failure and how long this work has been going. */
  timeLeft: (error: unknown, elapsedMs: number) => number;
  onRetry?: (error: unknown, delayMs: number) => void;
  trace?: <T>(call: Call, run: () => Promise<T>) => Promise<T>;
  clock?: Clock;
  requestTimeoutMs?: number;
}

export class OutOfTimeError extends Error {
  override name = 'OutOfTimeError';

  constructor(cause?: unknown) {
    const last = cause instanceof Error ? `: ${cause.name}: ${cause.message}` : '';
    super(`Ran out of time with work unfinished${last}`, { cause });
  }
}

export class RequestTimeoutError extends Error {
  override name = 'RequestTimeoutError';
}

/** The rules that one invocation's or command's requests share: how many, for how long, and when to try again. */
export class Session {
  readonly signal: AbortSignal;
  readonly clock: Clock;
  readonly #options: SessionOptions;
  readonly #slots = pLimit(CONCURRENCY);
  readonly #inFlight = new Set<AbortController>();

  constructor(options: SessionOptions) {
    this.#options = options;
    this.signal = options.signal;
    this.clock = options.clock ?? systemClock;
    setMaxListeners(0, this.signal);
    this.signal.addEventListener('abort', () => {
      for (const request of this.#inFlight) request.abort(this.signal.reason);
    });
  }

  /** Sends a request once a socket is free. The timeout starts then, and covers the reply's body too. */
  request<T>(call: Call, send: (options: { abortSignal: AbortSignal }) => Promise<T>): Promise<T> {
    const { trace, requestTimeoutMs = REQUEST_TIMEOUT_MS } = this.#options;
    const run = async () => {
      this.signal.throwIfAborted();
      const request = new AbortController();
      const expire = () =>
        request.abort(new RequestTimeoutError(`${call.operation} got no answer in ${requestTimeoutMs} ms`));
      const timer = setTimeout(expire, requestTimeoutMs);
      this.#inFlight.add(request);
      try {
        return await send({ abortSignal: request.signal });
      } catch (error) {
        throw request.signal.reason ?? error;
      } finally {
        clearTimeout(timer);
        this.#inFlight.delete(request);
      }
    };
    return this.#slots(trace ? () => trace(call, run) : run);
  }

  /** Repeats `attempt` until it succeeds or time is up. */
  async retry<T>(attempt: () => Promise<T>): Promise<T> {
    const started = this.clock.now();
    for (let backoff = FIRST_BACKOFF_MS; ; backoff = Math.min(backoff * 2, MAX_BACKOFF_MS)) {
      try {
        return await attempt();
      } catch (error) {
        this.signal.throwIfAborted();
        closeIdleSockets();
        const delay = Math.round(backoff * (0.75 + Math.random() / 4));
        const left = Math.max(0, this.#options.timeLeft(error, this.clock.now() - started));
        this.#options.onRetry?.(error, Math.min(delay, left));
        // The last wait is served too: Lambda redelivers at once, and counts each invocation against its limit.
        await this.clock.sleep(Math.min(delay, left), this.signal);
        if (delay >= left) throw new OutOfTimeError(error);
      }
    }
  }

  /** Runs `work` on all the items at once, then retries only those that failed. */
  retryEach<T>(items: Iterable<T>, work: (item: T) => Promise<void>): Promise<void> {
    const unfinished = new Set(items);
    return this.retry(() =>
      allDone([...unfinished].map((item) => work(item).then(() => unfinished.delete(item)))),
    );
  }

  pause(attempt: number): Promise<void> {
    return this.clock.sleep(shortPauseMs(attempt), this.signal);
  }
}
