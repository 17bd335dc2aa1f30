// Formatting of numbers and times.

export const SECONDS_PER_DAY = 86_400;
const MIN_SCORE_DIGITS = 3;
const MAX_SCORE_DIGITS = 8;

export function count(amount: number, one: string, many = `${one}s`): string {
  return `${amount.toLocaleString("en")} ${amount === 1 ? one : many}`;
}

export function people(amount: number): string {
  return count(amount, "person", "people");
}

export function percent(fraction: number): string {
  return `${+(100 * fraction).toFixed(4)}%`;
}

export function formatNumber(value: number): string {
  return value.toLocaleString("en", { maximumSignificantDigits: 3 });
}

/** Adds digits until `score` reads differently from `other`, if they differ. */
export function formatScore(score: number, other = score): string {
  let digits = MIN_SCORE_DIGITS;
  const readsTheSame = () => score !== other && score.toFixed(digits) === other.toFixed(digits);
  while (digits < MAX_SCORE_DIGITS && readsTheSame()) digits++;
  return score.toFixed(digits);
}

export function formatDate(seconds: string): string {
  return new Date(Number(seconds) * 1000).toLocaleDateString(undefined, { dateStyle: "medium" });
}

export function formatTime(seconds: number): string {
  const options = { dateStyle: "medium", timeStyle: "medium" } as const;
  return new Date(seconds * 1000).toLocaleString(undefined, options);
}

/** Such as "today, 09:30". It omits the time of day for another year. */
export function formatRecentTime(seconds: number): string {
  const [date, now] = [new Date(seconds * 1000), new Date()];
  if (date.getFullYear() !== now.getFullYear()) return formatDate(`${seconds}`);
  const day =
    date.toDateString() === now.toDateString()
      ? "today"
      : date.toLocaleDateString(undefined, { month: "short", day: "numeric" });
  return `${day}, ${date.toLocaleTimeString(undefined, { timeStyle: "short" })}`;
}

export function formatDuration(seconds: number): string {
  const units = { day: SECONDS_PER_DAY, hour: 3600, minute: 60 };
  const [unit, length] = Object.entries(units).find(([, each]) => seconds >= each) ?? ["second", 1];
  return count(+(seconds / length).toFixed(1), unit);
}
