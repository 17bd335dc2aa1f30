// Inbox page: unknown faces from cameras and from learning, grouped by person.

import { call } from "../lib/api";
import { AsyncView } from "../lib/async-view";
import { confirmDestructive } from "../lib/dialog";
import { type Child, div, h, isolateText, setChildren } from "../lib/dom";
import { ignoreReasons } from "../lib/errors";
import { createEventThumbnail, faceThumbnail } from "../lib/faces";
import { count } from "../lib/format";
import type { ClusteredFace, FaceGroup } from "../lib/messages";
import { createNameForm, NameInput, type ResolvedName } from "../lib/names";
import type { Page } from "../lib/session";
import { button, empty, heading, toast } from "../lib/widgets";

const MAX_GROUPS = 24;
const INITIAL_FACE_COUNT = 8;

function listIds(faces: ClusteredFace[], kind: "faceId" | "eventId"): string[] {
  return faces.flatMap((face) => face[kind] ?? []);
}

async function nameFaces(
  gallery: string,
  faces: ClusteredFace[],
  { subject, exists: requireSubject }: ResolvedName,
): Promise<void> {
  const [faceIds, eventIds] = [listIds(faces, "faceId"), listIds(faces, "eventId")];
  if (faceIds.length > 0) {
    // If the faces were named elsewhere meanwhile, that person must not be erased.
    const lastFace = "LAST_FACE_POLICY_KEEP_SUBJECT";
    await call("MoveFaces", { gallery, faceIds, into: subject, requireSubject, lastFace });
  }
  if (eventIds.length > 0) await call("NameEvents", { gallery, eventIds, subject, requireSubject });
}

async function dismissFaces(gallery: string, faces: ClusteredFace[]): Promise<void> {
  const eventIds = listIds(faces, "eventId");
  if (eventIds.length > 0) await call("DismissEvents", { gallery, eventIds });
  for (const { subject, faceId } of faces.filter((face) => face.faceId)) {
    // A face that was named elsewhere meanwhile is no longer under `subject`, and stays.
    await call("DeleteFace", { gallery, subject, faceId }).catch(
      ignoreReasons("SUBJECT_NOT_FOUND", "FACE_NOT_FOUND"),
    );
  }
}

/** `onDone` receives the faces that were not ticked, once the others are named or dismissed. */
function renderGroup(
  gallery: string,
  { faces, subject: suggestion }: FaceGroup,
  onDone: (remaining: ClusteredFace[]) => unknown,
): HTMLElement {
  const unticked = new Set<ClusteredFace>();
  const getTickedFaces = () => {
    if (unticked.size === faces.length) throw new Error("tick at least one face");
    return faces.filter((face) => !unticked.has(face));
  };
  const renderFace = (face: ClusteredFace, index: number) => {
    const { eventId, faceId = "", subject = "", source = "" } = face;
    const box = h("input", {
      type: "checkbox",
      checked: true,
      ariaLabel: `Include face ${index + 1}`,
      onchange: () => (box.checked ? unticked.delete(face) : unticked.add(face)),
    });
    const thumbnail = eventId
      ? createEventThumbnail(gallery, eventId)
      : faceThumbnail(gallery, { subject, faceId });
    return h("li", {}, h("label", { title: source }, thumbnail, box));
  };
  const list = h("ul", { className: "faces" }, faces.slice(0, INITIAL_FACE_COUNT).map(renderFace));
  const showAll = button(
    `Show all ${faces.length.toLocaleString("en")}`,
    () => {
      list.append(...faces.map(renderFace).slice(INITIAL_FACE_COUNT));
      list.querySelectorAll("input")[INITIAL_FACE_COUNT]?.focus();
      showAll.remove();
    },
    { kind: "link" },
  );

  const giveName = async (name: ResolvedName) => {
    const ticked = getTickedFaces();
    await nameFaces(gallery, ticked, name);
    toast([`Named ${count(ticked.length, "face")} `, isolateText(name.subject), "."]);
    await onDone([...unticked]);
  };
  const dismiss = async () => {
    const ticked = getTickedFaces();
    const dismissed = await confirmDestructive(
      "Dismiss",
      count(ticked.length, "face"),
      "Their pictures are erased. An event stays in the list, without its picture.",
      () => dismissFaces(gallery, ticked),
    );
    if (dismissed) await onDone([...unticked]);
  };
  return h(
    "section",
    { className: "card unknown-group", tabIndex: -1 },
    div(
      "row fit",
      h("h2", { className: "grow" }, count(faces.length, "face")),
      faces.length > INITIAL_FACE_COUNT && showAll,
    ),
    list,
    createNameForm(new NameInput(gallery), "Save", giveName),
    div(
      "row",
      suggestion !== undefined &&
        button(
          h("span", {}, "Add to ", isolateText(suggestion)),
          () => giveName({ subject: suggestion, exists: true }),
          { icon: "plus" },
        ),
      button("Dismiss", dismiss, { kind: "danger" }),
    ),
  );
}

export const inboxPage: Page = ({ gallery, signal }) => {
  const view = new AsyncView();
  const lead = h("span", {}, "Unknown faces, grouped by person.");
  signal.addEventListener("abort", () => view.cancel());

  // Only the finished card changes, so the others keep what was typed and ticked in them.
  const renderCard = (group: FaceGroup): HTMLElement => {
    const card = renderGroup(gallery, group, (faces) => {
      if (faces.length > 0) card.after(renderCard({ faces }));
      const next = card.nextElementSibling ?? card.previousElementSibling;
      if (!(next instanceof HTMLElement)) return reload();
      card.remove();
      next.focus();
    });
    return card;
  };
  const loadGroups = async (signal: AbortSignal): Promise<Child> => {
    const request = {
      gallery,
      includeLearned: true,
      includeEvents: true,
      includeSources: true,
      maxGroups: MAX_GROUPS,
    };
    const { groups, groupCount } = await call("Cluster", request, signal);
    setChildren(
      lead,
      "Unknown faces, grouped by person. Type a new name or an enrolled one.",
      groupCount > groups.length &&
        ` These are the ${groups.length} largest of ${count(groupCount, "group")}.`,
    );
    if (groups.length > 0) return div("pair groups", groups.map(renderCard));
    const advice = "Unknown faces arrive here from cameras, and from Identify with learning.";
    return div("card", empty("inbox", "No unknown faces", advice));
  };
  const reload = (): Promise<void> => view.load("Grouping the unknown faces", loadGroups);
  void reload();
  return div("page", heading("Inbox", lead, button("Group again", reload)), view.element);
};
