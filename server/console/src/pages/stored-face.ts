// One enrolled face: where it came from, and moving and deleting it.

import { call } from "../lib/api";
import { loadAsync } from "../lib/async-view";
import { confirmDestructive, openDialog, showFormDialog } from "../lib/dialog";
import { type Child, div, h, isolateText, setChildren } from "../lib/dom";
import { failedWith } from "../lib/errors";
import { picture } from "../lib/faces";
import { formatTime } from "../lib/format";
import { NameInput } from "../lib/names";
import { button, field, notice } from "../lib/widgets";

export type FaceRef = { gallery: string; subject: string; faceId: string };

/**
 * For a dialog that takes a face from `subject`. The server refuses to take their last face until
 * `warning` has said that they are deleted with it.
 */
function guardLastFace(subject: string, isKnownLast: boolean) {
  const warning = div("");
  const warn = () =>
    setChildren(
      warning,
      notice("warning", "It is the last face of ", isolateText(subject), ", who is deleted too."),
    );
  if (isKnownLast) warn();
  const run = async (write: (lastFace: string) => Promise<unknown>) => {
    try {
      await write(`LAST_FACE_POLICY_${warning.hasChildNodes() ? "UNSPECIFIED" : "FAIL"}`);
    } catch (error) {
      if (!failedWith(error, "LAST_FACE")) throw error;
      warn();
      throw new Error("nothing has changed yet: confirm again to delete the person");
    }
  };
  return { warning, run };
}

export function deleteFace(face: FaceRef, isKnownLast = false): Promise<boolean> {
  const guard = guardLastFace(face.subject, isKnownLast);
  return confirmDestructive(
    "Delete",
    "this face",
    ["It is erased from the faces of ", isolateText(face.subject), "."],
    () => guard.run((lastFace) => call("DeleteFace", { ...face, lastFace })),
    guard.warning,
  );
}

export function moveFace(
  face: FaceRef,
  { isKnownLast = false, suggestedName = "" },
): Promise<boolean> {
  const { gallery, subject, faceId } = face;
  const guard = guardLastFace(subject, isKnownLast);
  const name = new NameInput(gallery, subject);
  name.setName(suggestedName);
  return showFormDialog({
    title: ["Move this face from ", isolateText(subject)],
    content: [
      field("To", name.input, "An enrolled person, or a new name."),
      name.suggestions,
      guard.warning,
    ],
    submitLabel: "Move",
    action: async () => {
      // MoveFaces finds a face under any subject. This fails if it has left `subject`.
      await call("GetFace", face);
      const { subject: into, exists: requireSubject } = await name.resolve();
      await guard.run((lastFace) =>
        call("MoveFaces", { gallery, faceIds: [faceId], into, requireSubject, lastFace }),
      );
    },
  });
}

/** Resolves when the dialog closes, to true if the face was moved or deleted. */
export async function openFace(face: FaceRef, isKnownLast: boolean): Promise<boolean> {
  let hasChanged = false;
  const closeIfChanged = (changed: boolean) => {
    hasChanged = changed;
    if (changed) dialog.close();
  };
  const renderEntry = (label: string, value: Child) =>
    h("li", {}, div("grow", h("small", {}, label), div("value", value)));
  const loadDetails = async (signal: AbortSignal): Promise<Child> => {
    const { crop, source, box, createTime } = await call("GetFace", face, signal);
    return [
      div(
        "row face-details",
        crop && div("portrait", picture(crop, "The stored crop")),
        h(
          "ul",
          { className: "entries grow" },
          renderEntry("Source", source ? isolateText(source) : "Not recorded"),
          box && renderEntry("Box", `${box.width}×${box.height} pixels at ${box.x}, ${box.y}`),
          renderEntry("Enrolled", formatTime(Number(createTime))),
        ),
      ),
      div(
        "row end",
        button("Move", () => moveFace(face, { isKnownLast }).then(closeIfChanged)),
        button("Delete", () => deleteFace(face, isKnownLast).then(closeIfChanged), {
          kind: "danger",
        }),
      ),
    ];
  };
  const dialog = openDialog(
    ["A face of ", isolateText(face.subject)],
    loadAsync("Loading the face", loadDetails),
  );
  await dialog.closed;
  return hasChanged;
}
