// Choosing, creating and deleting galleries, and their retention.

import { call } from "../lib/api";
import { confirmDestructive, showFormDialog } from "../lib/dialog";
import { div, h, isolateText, setChildren } from "../lib/dom";
import { count, people, SECONDS_PER_DAY } from "../lib/format";
import type { Gallery } from "../lib/messages";
import type { Page, PageContext, Session } from "../lib/session";
import { empty, field, heading, select } from "../lib/widgets";

/** Shows a text input if the key may not list galleries. */
export function galleryChooser(session: Session): HTMLElement {
  const control = session.galleryNames
    ? select([])
    : h("input", { value: session.selectedGallery });
  control.onchange = () => session.selectGallery(control.value || "default");
  const list = () =>
    setChildren(
      control,
      session.isGalleryMissing(session.selectedGallery) &&
        h("option", { value: "", disabled: true, selected: true }, "Choose a gallery"),
      session.galleryNames?.map((name) =>
        h("option", { value: name, selected: name === session.selectedGallery }, name),
      ),
    );
  // Rebuilding the options would disturb a list that the user has open.
  let listedState = "";
  const listIfChanged = () => {
    const state = JSON.stringify([session.galleryNames, session.selectedGallery]);
    if (state !== listedState) list();
    listedState = state;
  };
  for (const type of ["refresh", "select"]) session.addEventListener(type, listIfChanged);
  listIfChanged();
  return field("Gallery", control);
}

/** Replaces any page of a gallery that no longer exists. */
export const missingGalleryPage: Page = ({ session, gallery }) =>
  div(
    "page",
    heading("No gallery", null),
    div(
      "card",
      session.galleryNames?.length
        ? empty("folder", "This gallery no longer exists", [
            isolateText(gallery),
            " was deleted. Choose another gallery.",
          ])
        : empty("folder", "This key's galleries no longer exist", "Sign in with another key."),
    ),
  );

/** Returns the gallery as it is now, or undefined if the page has been replaced meanwhile. */
async function reloadGallery(context: PageContext): Promise<Gallery | undefined> {
  await context.session.refresh();
  return context.signal.aborted ? undefined : context.session.findGallery(context.gallery);
}

export async function createGallery(session: Session): Promise<void> {
  const name = h("input", { required: true, pattern: ".*\\S.*", autocomplete: "off" });
  const getName = () => name.value.trim().normalize();
  const storageMode = select([
    ["crops", "Crops and weights"],
    ["weights", "Weights only"],
  ]);
  const created = await showFormDialog({
    title: "New gallery",
    content: [
      field("Name", name),
      field(
        "Keep",
        storageMode,
        "Without crops there are no pictures, and the faces cannot move to another model.",
      ),
    ],
    submitLabel: "Create",
    action: () =>
      call("CreateGallery", { gallery: getName(), weightsOnly: storageMode.value === "weights" }),
  });
  if (!created) return;
  await session.refresh();
  session.selectGallery(getName());
}

export async function deleteGallery(context: PageContext): Promise<void> {
  const { session, gallery } = context;
  const current = await reloadGallery(context);
  if (!current) return;
  const deleted = await confirmDestructive(
    gallery === "default" ? "Empty" : "Delete",
    ["the gallery ", isolateText(gallery)],
    `Its ${people(current.subjectCount)} and ${count(current.faceCount, "face")} are erased. So are its events.`,
    () => call("DeleteGallery", { gallery, force: true }),
  );
  if (!deleted) return;
  await session.refresh();
  session.selectGalleryOrFirst(session.selectedGallery);
}

export async function editRetention(context: PageContext): Promise<void> {
  const current = await reloadGallery(context);
  if (!current) return;
  const { retention, weightsOnly } = current;
  const createDaysInput = (seconds: string) =>
    h("input", {
      type: "number",
      required: true,
      min: "0",
      max: "36500",
      step: "any",
      value: `${Number(seconds) / SECONDS_PER_DAY}`,
    });
  const readSeconds = ({ valueAsNumber: days }: HTMLInputElement) =>
    days > 0 ? Math.max(Math.round(days * SECONDS_PER_DAY), 1) : 0;
  const eventDays = createDaysInput(retention.eventSeconds);
  const learnedDays = createDaysInput(retention.learnedSeconds);
  const keepCrops = h("input", {
    type: "checkbox",
    checked: retention.keepEventCrops,
    disabled: weightsOnly,
  });
  const saved = await showFormDialog({
    title: ["Retention in ", isolateText(current.name)],
    content: [
      field("Days to keep events", eventDays),
      field("Days to keep unknown visitors", learnedDays),
      h("label", { className: "row fit" }, keepCrops, "Keep a picture with each new event"),
      h("p", {}, "0 days means for ever. A shorter period erases at once whatever is older."),
    ],
    submitLabel: "Save",
    action: () =>
      call("UpdateGallery", {
        gallery: current.name,
        retention: {
          eventSeconds: readSeconds(eventDays),
          learnedSeconds: readSeconds(learnedDays),
          keepEventCrops: keepCrops.checked,
        },
      }),
  });
  if (saved) await context.session.refresh();
}
