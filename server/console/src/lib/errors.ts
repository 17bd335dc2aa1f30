// API errors, and what to tell the user about them.

/** Replaces server messages that recommend an option that the console lacks. */
const MESSAGE_OVERRIDES: Record<string, string> = {
  NOT_A_FACE: "this is too unlike the faces that the model knows: try a clearer picture",
  SEVERAL_FACES: "the photo has several faces: open it under Recognise to name one",
};

const ADVICE: Record<string, string> = {
  IMAGE_EMPTY: "Copy or download it again, or choose another photo.",
  IMAGE_DAMAGED: "Copy or download it again, or choose another photo.",
  IMAGE_FORMAT_UNSUPPORTED: "Save it as JPEG or PNG, or choose another photo.",
  IMAGE_TOO_LARGE: "Save a smaller copy, or choose another photo.",
};

/** The empty reason is a gateway's error. */
const TRANSIENT_REASONS = new Set([
  "",
  "SERVER_UNAVAILABLE",
  "DEADLINE_PASSED",
  "OVERLOADED",
  "RATE_LIMITED",
  "IN_USE",
  "STORAGE_FAILED",
]);

/** `reason` is a name from errors.proto. */
export class ApiError extends Error {
  constructor(
    readonly reason: string,
    message: string,
  ) {
    super(MESSAGE_OVERRIDES[reason] ?? message);
  }
}

export function failedWith(error: unknown, ...reasons: string[]): boolean {
  return error instanceof ApiError && reasons.includes(error.reason);
}

/** Whether the same request may succeed later. */
export function isTransient(error: unknown): boolean {
  return error instanceof ApiError && TRANSIENT_REASONS.has(error.reason);
}

/** Returns a rejection handler that resolves to undefined for `reasons`, and rethrows the rest. */
export function ignoreReasons(...reasons: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!failedWith(error, ...reasons)) throw error;
  };
}

/** The server's messages start in lower case and have no full stop. */
export function formatSentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");
}

export function getErrorMessage(error: unknown): string {
  const cause = formatSentence(error instanceof Error ? error.message : String(error));
  const advice = error instanceof ApiError && ADVICE[error.reason];
  return advice ? `${cause} ${advice}` : cause;
}
