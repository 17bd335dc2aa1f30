// Likely duplicates and doubtful enrolments.

import { call, listPages } from "../lib/api";
import { AsyncView } from "../lib/async-view";
import { confirmDestructive } from "../lib/dialog";
import { type Child, div, h, isolateText, setChildren } from "../lib/dom";
import { faceThumbnail } from "../lib/faces";
import { count, formatScore } from "../lib/format";
import type { DoubtfulFace, Duplicate } from "../lib/messages";
import type { Page } from "../lib/session";
import { button, card, empty, figure, heading, loading } from "../lib/widgets";
import { mergeConsequence, openPerson } from "./person";
import { deleteFace, moveFace } from "./stored-face";

/** The review stops after this many findings of one kind. */
const MAX_FINDINGS = 100;

type ReloadCallback = (changed: boolean) => unknown;

function personFigure(
  gallery: string,
  face: { subject: string; faceId: string },
  reloadIfChanged: ReloadCallback,
): Child {
  return figure(
    faceThumbnail(gallery, face),
    button(
      isolateText(face.subject),
      () => openPerson(gallery, face.subject).then(reloadIfChanged),
      {
        kind: "link",
      },
    ),
  );
}

function duplicateRow(gallery: string, pair: Duplicate, reloadIfChanged: ReloadCallback): Child {
  const keep = (into: string, subject: string) =>
    button(h("span", {}, "Merge as ", isolateText(into)), () =>
      confirmDestructive("Merge", "these two", mergeConsequence(subject, isolateText(into)), () =>
        call("MergeSubjects", { gallery, subject, into }),
      ).then(reloadIfChanged),
    );
  return h(
    "li",
    {},
    personFigure(gallery, pair, reloadIfChanged),
    personFigure(gallery, pair.other, reloadIfChanged),
    div(
      "stack grow",
      h("p", {}, `They score ${formatScore(pair.other.score)} against each other.`),
      div("row", keep(pair.subject, pair.other.subject), keep(pair.other.subject, pair.subject)),
    ),
  );
}

function doubtfulRow(gallery: string, face: DoubtfulFace, reloadIfChanged: ReloadCallback): Child {
  const { subject, faceId, unlikeOwn, looksLike } = face;
  const faceRef = { gallery, subject, faceId };
  const erase = () => deleteFace(faceRef).then(reloadIfChanged);
  const move = () => moveFace(faceRef, { suggestedName: looksLike?.subject }).then(reloadIfChanged);
  const warning = h(
    "p",
    {},
    unlikeOwn && ["This is unlike the other faces of ", isolateText(subject), ". "],
    looksLike && ["It looks more like ", isolateText(looksLike.subject), "."],
  );
  return h(
    "li",
    {},
    personFigure(gallery, face, reloadIfChanged),
    looksLike && personFigure(gallery, looksLike, reloadIfChanged),
    div(
      "stack grow",
      warning,
      div(
        "row",
        button("Move this face", move),
        button("Delete this face", erase, { kind: "danger" }),
      ),
    ),
  );
}

export const reviewPage: Page = ({ gallery, signal }) => {
  const view = new AsyncView();
  const progress = h("span", { role: "status" });
  signal.addEventListener("abort", () => view.cancel());
  const reloadIfChanged = (changed: boolean) => {
    if (!changed) return;
    view.show(loading("Comparing each face with all the others"));
    return view.load("", review);
  };
  const review = async (signal: AbortSignal): Promise<Child> => {
    const duplicates = new Map<string, Duplicate>();
    const doubtful: DoubtfulFace[] = [];
    let checked = 0;
    for await (const page of listPages("ReviewGallery", { gallery }, signal)) {
      for (const pair of page.duplicates)
        duplicates.set(JSON.stringify([pair.subject, pair.other.subject]), pair);
      doubtful.push(...page.doubtfulFaces);
      checked += page.facesChecked;
      const truncated = Math.max(duplicates.size, doubtful.length) > MAX_FINDINGS;
      setChildren(
        progress,
        `Checked ${count(checked, "face")} in `,
        isolateText(gallery),
        ".",
        truncated && " There is more to find once these are dealt with.",
      );
      if (truncated) break;
    }
    if (duplicates.size + doubtful.length === 0) {
      return div(
        "card",
        empty(
          "check",
          "Nothing looks wrong",
          "Nobody seems to be enrolled twice, and no face seems to be under the wrong name.",
        ),
      );
    }
    const findings = (rows: Child[]) => h("ul", { className: "findings" }, rows);
    return [
      duplicates.size > 0 &&
        card(
          "Likely duplicates",
          "A face that fits two names is answered as unknown, so merge them if they are one person. Open both first: one misplaced face can join two people.",
          findings(
            [...duplicates.values()]
              .slice(0, MAX_FINDINGS)
              .map((pair) => duplicateRow(gallery, pair, reloadIfChanged)),
          ),
        ),
      doubtful.length > 0 &&
        card(
          "Doubtful enrolments",
          "A face under the wrong name lets that person pass for the other.",
          findings(
            doubtful
              .slice(0, MAX_FINDINGS)
              .map((face) => doubtfulRow(gallery, face, reloadIfChanged)),
          ),
        ),
    ];
  };
  void reloadIfChanged(true);
  return div(
    "page",
    heading(
      "Check for mistakes",
      progress,
      h("a", { href: "#people", className: "button" }, "Back to people"),
    ),
    view.element,
  );
};
