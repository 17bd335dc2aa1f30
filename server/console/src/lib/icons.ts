// Outline icons in a 24x24 view box.

import { svg } from "./dom";

const PATHS = {
  face: "M4 8V6a2 2 0 0 1 2-2h2M16 4h2a2 2 0 0 1 2 2v2M20 16v2a2 2 0 0 1-2 2h-2M8 20H6a2 2 0 0 1-2-2v-2M9 9.5v1M15 9.5v1M9 14.5q3 2.6 6 0",
  people:
    "M9.5 4.5a3.5 3.5 0 1 0 .01 0M3 20a6.5 5.5 0 0 1 13 0M16 5a3.3 3.3 0 0 1 0 6M18.5 15q2.5 1.6 2.5 5",
  why: "M12 3a9 9 0 1 0 .01 0M9.5 9.5a2.5 2.5 0 1 1 4 2q-1.5 1-1.5 2.2M12 17v.01",
  model: "M12 3l9 5-9 5-9-5zM3 12l9 5 9-5M3 16l9 5 9-5",
  status: "M3 12h4l3-7 4 14 3-7h4",
  clock: "M12 3a9 9 0 1 0 .01 0M12 7v5l3.5 2",
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
  key: "M8 12a4 4 0 1 0 .01 0M11 13l9-9M17 7l3 3M14 10l2 2",
  photo: "M4 5h16v14H4zM4 16l5-5 4 4 2-2 5 5M15.5 9v.01",
  camera: "M3 8h4l2-3h6l2 3h4v11H3zM12 9.5a3.5 3.5 0 1 0 .01 0",
  folder: "M3 5h6l2 3h10v11H3z",
  check: "M5 12.5l4.5 4.5L19 7",
  alert: "M12 4l9 16H3zM12 10v4M12 17v.01",
  close: "M6 6l12 12M18 6L6 18",
  plus: "M12 5v14M5 12h14",
  erase: "M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
};

export type IconName = keyof typeof PATHS;

export function icon(name: IconName): SVGElement {
  return svg(
    "svg",
    { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" },
    svg("path", { d: PATHS[name] }),
  );
}
