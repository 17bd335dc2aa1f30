// Line charts: a scalable SVG plot with HTML labels on top.

import { type Child, div, h, svg } from "./dom";
import { percent } from "./format";

export type Point = [x: number, y: number];
export type Axis = {
  from: number;
  to: number;
  label: (value: number) => string;
  title?: string;
  ticks?: number[];
};
export type Series = { points: Point[]; className: string; name?: string };
export type Marker = { x: number; label: string; className: string };

/** Returns a round axis limit that is at least `value`. */
export function roundUpAxisLimit(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([1, 2, 4, 6, 8].find((step) => step * unit >= value) ?? 10);
}

function toAxisFraction(axis: Axis, value: number): number {
  return (value - axis.from) / (axis.to - axis.from);
}

function getTicks(axis: Axis, steps: number): number[] {
  return (
    axis.ticks ??
    Array.from({ length: steps + 1 }, (_, i) => axis.from + ((axis.to - axis.from) * i) / steps)
  );
}

function drawSeries(x: Axis, y: Axis, { points, className }: Series): Child {
  const coordinates = points.map(([a, b]) => [
    100 * toAxisFraction(x, a),
    100 - 100 * toAxisFraction(y, b),
  ]);
  if (coordinates.length === 0) return null;
  const line = `M${coordinates.join("L")}`;
  return svg(
    "g",
    { class: className },
    svg("path", { class: "area", d: `${line}V100H${coordinates[0]?.[0]}z` }),
    svg("path", { class: "line", d: line }),
  );
}

/** `summary` is the chart's accessible label. */
export function chart(
  summary: string,
  x: Axis,
  y: Axis,
  series: Series[],
  markers: Marker[] = [],
): HTMLElement {
  const plot = div(
    "plot",
    getTicks(y, 2).map((tick) =>
      h(
        "span",
        { className: "y-tick", style: { bottom: percent(toAxisFraction(y, tick)) } },
        h("span", {}, y.label(tick)),
      ),
    ),
    svg(
      "svg",
      { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
      series.map((line) => drawSeries(x, y, line)),
    ),
    getTicks(x, 4).map((tick) =>
      h(
        "span",
        { className: "x-tick", style: { left: percent(toAxisFraction(x, tick)) } },
        x.label(tick),
      ),
    ),
    markers.map(({ x: at, label, className }) => {
      const side = toAxisFraction(x, at) > 0.5 ? "leftward" : "";
      return h(
        "span",
        {
          className: `marker ${className} ${side}`,
          style: { left: percent(toAxisFraction(x, at)) },
        },
        h("span", {}, label),
      );
    }),
  );
  const legend = series.map(
    ({ name, className }) => name && h("span", { className: `key ${className}` }, name),
  );
  return h(
    "div",
    { className: "chart", role: "img", ariaLabel: summary },
    plot,
    div("legend", x.title && h("span", {}, x.title), legend),
  );
}
