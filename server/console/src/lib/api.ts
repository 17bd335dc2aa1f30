// JSON API client and API key storage.

import { ApiError, failedWith } from "./errors";
import type { Responses } from "./messages";

const MAX_ATTEMPTS = 5;
const KEY_ITEM = "facespace.key";

const DEFAULT_TIMEOUT_SECONDS = 15;
const TIMEOUT_SECONDS: Partial<Record<keyof Responses, number>> = {
  GetActivity: 3,
  TrackFrame: 3,
  WatchEvents: 20, // The server answers after 10 seconds without an event.
  Cluster: 180,
  DeleteGallery: 180,
  EstimateModel: 180,
  ActivateModel: 6 * 3600,
};
/** The slowest upload that a timeout allows for. */
const MIN_UPLOAD_BYTES_PER_SECOND = 100_000;

/** The API key, stored for the lifetime of the tab. */
export const savedKey = {
  get: () => sessionStorage.getItem(KEY_ITEM),
  set: (key: string) => sessionStorage.setItem(KEY_ITEM, key),
  clear: () => sessionStorage.removeItem(KEY_ITEM),
};

/**
 * Dispatches "key-refused" when the server rejects the saved key, and "gallery-refused" when a
 * request names a gallery that the key does not have.
 */
export const apiEvents = new EventTarget();

export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

async function callOnce(
  method: keyof Responses,
  body: string,
  signal?: AbortSignal,
): Promise<unknown> {
  const key = savedKey.get();
  const seconds =
    (TIMEOUT_SECONDS[method] ?? DEFAULT_TIMEOUT_SECONDS) +
    Math.floor(body.length / MIN_UPLOAD_BYTES_PER_SECOND);
  const timeout = AbortSignal.timeout(1000 * seconds);
  const throwTransportError = (): never => {
    signal?.throwIfAborted();
    throw timeout.aborted
      ? new ApiError("DEADLINE_PASSED", `the server did not answer within ${seconds} seconds`)
      : new ApiError(
          "SERVER_UNAVAILABLE",
          "the server cannot be reached: check that it is running",
        );
  };
  const response = await fetch(`v1/${method}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${key}`, "Content-Type": "application/json" },
    body,
    signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
  }).catch(throwTransportError);
  if (response.ok) return response.json().catch(throwTransportError);

  // A gateway's error body is not JSON.
  const { reason = "", message = `the server answered with status ${response.status}` } =
    (await response.json().catch(() => ({}))).error ?? {};
  if (response.status === 401 && key === savedKey.get()) {
    apiEvents.dispatchEvent(new Event("key-refused"));
  }
  if (reason === "GALLERY_NOT_FOUND" || reason === "GALLERY_FORBIDDEN") {
    apiEvents.dispatchEvent(new Event("gallery-refused"));
  }
  throw new ApiError(reason, message);
}

/** Calls an RPC with a timeout, and with exponential backoff on OVERLOADED and RATE_LIMITED. */
export async function call<Method extends keyof Responses>(
  method: Method,
  request: object = {},
  signal?: AbortSignal,
): Promise<Responses[Method]> {
  const body = JSON.stringify(request);
  for (let attempt = 1; ; attempt++) {
    try {
      return (await callOnce(method, body, signal)) as Responses[Method];
    } catch (error) {
      if (!failedWith(error, "OVERLOADED", "RATE_LIMITED") || attempt === MAX_ATTEMPTS) throw error;
      await sleep(200 * 2 ** attempt * (0.5 + Math.random()));
    }
  }
}

type List = "ListGalleries" | "ListSubjects" | "ListFaces" | "ReviewGallery";

export async function* listPages<Method extends List>(
  method: Method,
  request: object,
  signal?: AbortSignal,
): AsyncGenerator<Responses[Method]> {
  let pageToken = "";
  do {
    const page = await call(method, { ...request, pageToken }, signal);
    yield page;
    pageToken = page.nextPageToken;
  } while (pageToken);
}

interface PollOptions {
  signal: AbortSignal;
  /** The pause after each step. */
  intervalMs: number;
  step(): unknown;
  onError(error: unknown): unknown;
}

const MIN_POLL_RETRY_MS = 1000;

/** Runs `step` repeatedly, one at a time, until `signal` aborts. */
export async function poll({ signal, intervalMs, step, onError }: PollOptions): Promise<void> {
  while (!signal.aborted) {
    try {
      await step();
      await sleep(intervalMs);
    } catch (error) {
      if (!signal.aborted) onError(error);
      await sleep(Math.max(intervalMs, MIN_POLL_RETRY_MS));
    }
  }
}
