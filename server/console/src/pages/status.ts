// Status: live rates and latency, from the differences between the server's counters.

import { call, poll } from "../lib/api";
import { chart, type Point, roundUpAxisLimit, type Series } from "../lib/chart";
import { type Child, div, setChildren } from "../lib/dom";
import { getErrorMessage } from "../lib/errors";
import { count, formatNumber } from "../lib/format";
import type { Activity, MethodActivity } from "../lib/messages";
import type { Page } from "../lib/session";
import { card, empty, heading, loading, notice, stat, table } from "../lib/widgets";

const WINDOW_SECONDS = 60;
const POLL_MS = 1000;

/** A cumulative histogram: `within[i]` counts calls that took at most `bounds[i]`. */
type CallStats = { calls: number; errors: number; within: number[]; bounds: number[] };

/** Excludes the console's own polling, and calls that wait for an event. */
function watchedMethods({ methods }: Activity): MethodActivity[] {
  return methods.filter(({ name }) => name !== "GetActivity" && name !== "WatchEvents");
}

function sumStats(
  bounds: number[],
  methods: MethodActivity[],
  baseline: MethodActivity[] = [],
): CallStats {
  const total = (read: (method: MethodActivity) => string | undefined) => {
    const sum = (list: MethodActivity[]) =>
      list.reduce((all, method) => all + Number(read(method)), 0);
    return sum(methods) - sum(baseline);
  };
  const within = bounds.map((_, bucket) => total(({ callsWithin }) => callsWithin[bucket]));
  return {
    calls: total(({ calls }) => calls),
    errors: total(({ errors }) => errors),
    within,
    bounds,
  };
}

function diffActivity(earlier: Activity, later: Activity): CallStats & { seconds: number } {
  const seconds = later.uptimeSeconds - earlier.uptimeSeconds;
  return {
    ...sumStats(later.bucketSeconds, watchedMethods(later), watchedMethods(earlier)),
    seconds,
  };
}

/** Interpolates linearly within a bucket. Saturates at the last bound. */
function quantileMs({ calls, within, bounds }: CallStats, fraction: number): number {
  if (calls === 0) return 0;
  const bucket = within.findIndex((amount) => amount >= fraction * calls);
  if (bucket < 0) return 1000 * (bounds.at(-1) ?? 0);
  const [low = 0, high = 0, before = 0, after = 0] = [
    bounds[bucket - 1],
    bounds[bucket],
    within[bucket - 1],
    within[bucket],
  ];
  return 1000 * (low + ((high - low) * (fraction * calls - before)) / (after - before));
}

function formatLatency(stats: CallStats, fraction: number): string {
  return stats.calls > 0 ? `${formatNumber(+quantileMs(stats, fraction).toPrecision(2))} ms` : "–";
}

function liveChart(title: string, series: Series[]): Child {
  const top = roundUpAxisLimit(
    Math.max(1, ...series.flatMap(({ points }) => points.map(([, y]) => y))),
  );
  const x = {
    from: -WINDOW_SECONDS,
    to: 0,
    label: (at: number) => (at === 0 ? "now" : `${-at} s`),
  };
  return card(
    title,
    null,
    chart(`${title} over the last minute`, x, { from: 0, to: top, label: formatNumber }, series),
  );
}

function activityView(history: Activity[], now: Activity): Child {
  const line = (
    name: string,
    className: string,
    value: (stats: ReturnType<typeof diffActivity>) => number,
  ): Series => {
    const points = history
      .slice(1)
      .map(
        (later, index): Point => [
          later.uptimeSeconds - now.uptimeSeconds,
          value(diffActivity(history[index] ?? later, later)),
        ],
      );
    return { name, className, points };
  };
  const recent = diffActivity(history[0] ?? now, now);
  const rows = watchedMethods(now)
    .map((method) => ({ name: method.name, ...sumStats(now.bucketSeconds, [method]) }))
    .sort((a, b) => b.calls - a.calls)
    .map((entry) => [
      entry.name,
      entry.calls.toLocaleString("en"),
      entry.errors.toLocaleString("en"),
      formatLatency(entry, 0.5),
      formatLatency(entry, 0.99),
    ]);
  const verdicts = `${count(Number(now.matches), "match", "matches")}, ${count(Number(now.unknowns), "unknown face")} and ${count(Number(now.notFaces), "picture")} without a face.`;
  return [
    div(
      "stats",
      stat(
        "Calls a second",
        recent.seconds > 0 ? formatNumber(recent.calls / recent.seconds) : "–",
      ),
      stat("Failed calls", recent.errors.toLocaleString("en")),
      stat("Median latency", formatLatency(recent, 0.5)),
      stat("99th percentile", formatLatency(recent, 0.99)),
    ),
    div(
      "pair",
      liveChart("Calls a second", [
        line("All", "main", (t) => t.calls / t.seconds),
        line("Failed", "bad", (t) => t.errors / t.seconds),
      ]),
      liveChart("Latency in milliseconds", [
        line("99th percentile", "main", (t) => quantileMs(t, 0.99)),
        line("Median", "good", (t) => quantileMs(t, 0.5)),
      ]),
    ),
    rows.length > 0
      ? card(
          "Since the server started",
          verdicts,
          table(["Call", "Made", "Failed", "Median", "99th percentile"], rows),
        )
      : div("card", empty("status", "No calls yet", "Recognise a photo, and it shows here.")),
  ];
}

export const statusPage: Page = ({ session, signal }) => {
  const view = div("stack", loading("Reading the counters"));
  let history: Activity[] = [];
  const step = async () => {
    const now = await call("GetActivity", {}, signal);
    // Counters reset when the server restarts.
    if (now.uptimeSeconds <= (history.at(-1)?.uptimeSeconds ?? 0)) history = [];
    history = [...history, now].filter(
      (entry) => now.uptimeSeconds - entry.uptimeSeconds <= WINDOW_SECONDS,
    );
    setChildren(view, activityView(history, now));
  };
  const onError = (error: unknown) =>
    setChildren(view, notice("failed", "There are no live figures. ", getErrorMessage(error)));
  void poll({ signal, intervalMs: POLL_MS, step, onError });
  return div(
    "page",
    heading("Status", `facespace ${session.status.version}, over the last minute.`),
    view,
  );
};
