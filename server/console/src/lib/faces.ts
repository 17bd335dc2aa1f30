// Components for faces and verdicts.

import { call } from "./api";
import { type Child, div, h, isolateText, pngUrl, setChildren } from "./dom";
import { icon } from "./icons";
import type { Verdict } from "./messages";

export const VERDICTS = {
  VERDICT_MATCH: { text: "Match", className: "match" },
  VERDICT_UNKNOWN: { text: "Unknown", className: "unknown" },
  VERDICT_NOT_A_FACE: { text: "Not a face", className: "not-face" },
};

export function verdictBadge({ verdict }: { verdict: Verdict }): HTMLElement {
  return h("span", { className: `badge ${VERDICTS[verdict].className}` }, VERDICTS[verdict].text);
}

export function formatNames(subjects: string[]): Child {
  return subjects.map((subject, index) => [index > 0 && " and ", isolateText(subject)]);
}

export function picture(base64: string, alt: string): HTMLImageElement {
  return h("img", { src: pngUrl(base64), alt });
}

/** Loads the crop when it comes into view, and shows a placeholder if there is none. */
function createThumbnail(loadCrop?: () => Promise<{ crop?: string }>): HTMLElement {
  const frame = div("portrait", icon("face"));
  if (!loadCrop) return frame;
  const observer = new IntersectionObserver(
    (entries) => {
      if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
      observer.disconnect();
      loadCrop().then(
        ({ crop }) => crop && setChildren(frame, picture(crop, "")),
        () => frame.setAttribute("title", "The picture could not be fetched"),
      );
    },
    { rootMargin: "200px" },
  );
  observer.observe(frame);
  return frame;
}

/** A `faceId` of "0" is a person without faces. */
export function faceThumbnail(
  gallery: string,
  { subject, faceId }: { subject: string; faceId: string },
): HTMLElement {
  return createThumbnail(
    faceId === "0" ? undefined : () => call("GetFace", { gallery, subject, faceId }),
  );
}

export function createEventThumbnail(gallery: string, eventId?: string): HTMLElement {
  return createThumbnail(eventId ? () => call("GetEvent", { gallery, eventId }) : undefined);
}
