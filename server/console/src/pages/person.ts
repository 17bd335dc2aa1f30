// One person: their faces and metadata, and renaming, merging and deleting them.

import { call, listPages } from "../lib/api";
import { AsyncView } from "../lib/async-view";
import { confirmDestructive, openDialog, showFormDialog } from "../lib/dialog";
import { type Child, div, h, isolateText, setChildren } from "../lib/dom";
import { failedWith } from "../lib/errors";
import { faceThumbnail } from "../lib/faces";
import { IMAGE_TYPES, withNames } from "../lib/files";
import { count, formatDate, formatTime } from "../lib/format";
import type { CameraEvent, Face, Metadata, Subject } from "../lib/messages";
import { NameInput } from "../lib/names";
import { button, field, filePicker, notice } from "../lib/widgets";
import { runEnrolment } from "./bulk";
import { deleteFace, openFace } from "./stored-face";

type SubjectRef = { gallery: string; subject: string };

export function mergeConsequence(from: string, into: Child): Child {
  return [
    "The faces and metadata of ",
    isolateText(from),
    " go to ",
    into,
    ", and the name ",
    isolateText(from),
    " is deleted.",
  ];
}

/** Returns the person that they were merged into. */
async function merge(subjectRef: SubjectRef): Promise<string | undefined> {
  const name = new NameInput(subjectRef.gallery, subjectRef.subject);
  let into: string | undefined;
  const merged = await showFormDialog({
    title: ["Merge ", isolateText(subjectRef.subject)],
    content: [
      field("Into", name.input),
      name.suggestions,
      h("p", {}, mergeConsequence(subjectRef.subject, "that person"), " This cannot be undone."),
    ],
    submitLabel: "Merge",
    destructive: true,
    action: async () => {
      into = (await name.resolve()).subject;
      await call("MergeSubjects", { ...subjectRef, into });
    },
  });
  return merged ? into : undefined;
}

/** Returns the new name. */
async function rename(subjectRef: SubjectRef): Promise<string | undefined> {
  const name = new NameInput(subjectRef.gallery);
  name.input.value = subjectRef.subject;
  const renamed = await showFormDialog({
    title: "Rename",
    content: field("Name", name.input),
    submitLabel: "Rename",
    action: async () => {
      const { subject, exists } = await name.resolve();
      if (exists && subject !== subjectRef.subject) {
        throw new Error(`the name "${subject}" already exists: merge them if they are one person`);
      }
      await call("UpdateSubject", { ...subjectRef, newSubject: name.text });
    },
  });
  return renamed ? name.text : undefined;
}

/** Confirms with the person's present size, which may differ from the one that is shown. */
async function deletePerson(subjectRef: SubjectRef): Promise<boolean> {
  const { faceCount } = await call("GetSubject", subjectRef);
  return confirmDestructive(
    "Delete",
    isolateText(subjectRef.subject),
    `Their name, metadata, events and ${count(faceCount, "face")} are erased.`,
    () => call("DeleteSubject", subjectRef),
  );
}

function editEntry(
  subjectRef: SubjectRef,
  [oldKey, oldValue]: [string, string] = ["", ""],
): Promise<boolean> {
  const key = h("input", { required: true, value: oldKey, readOnly: oldKey !== "" });
  const value = h("textarea", { value: oldValue, rows: 2, autofocus: oldKey !== "" });
  return showFormDialog({
    title: oldKey ? "Change metadata" : "Add metadata",
    content: [field("Field", key), field("Value", value)],
    submitLabel: "Save",
    action: async () => {
      const name = oldKey || key.value.trim().normalize();
      if (!oldKey && Object.hasOwn((await call("GetSubject", subjectRef)).metadata, name)) {
        throw new Error(`the field "${name}" already exists: change it, or choose another name`);
      }
      await call("UpdateSubject", { ...subjectRef, setMetadata: { [name]: value.value } });
    },
  });
}

function metadataView(
  subjectRef: SubjectRef,
  metadata: Metadata,
  onChange: (changed: boolean) => unknown,
): Child {
  const remove = (key: string) =>
    confirmDestructive("Remove", isolateText(key), "The field and its value are erased.", () =>
      call("UpdateSubject", { ...subjectRef, removeMetadata: [key] }),
    );
  const rows = Object.entries(metadata)
    .sort()
    .map(([key, value]) =>
      h(
        "li",
        {},
        div("grow", h("small", {}, isolateText(key)), div("value", isolateText(value))),
        button("Change", () => editEntry(subjectRef, [key, value]).then(onChange), {
          kind: "quiet",
          label: `Change ${key}`,
        }),
        button("", () => remove(key).then(onChange), {
          kind: "quiet",
          icon: "erase",
          label: `Remove ${key}`,
        }),
      ),
    );
  return [
    div(
      "row fit",
      h("h3", { className: "grow" }, "Metadata"),
      button("Add a field", () => editEntry(subjectRef).then(onChange), { icon: "plus" }),
    ),
    rows.length > 0
      ? h("ul", { className: "entries" }, rows)
      : h(
          "p",
          { className: "muted" },
          "None yet. Identify can filter by it, such as by team or site.",
        ),
  ];
}

async function facesView(
  subjectRef: SubjectRef,
  onChange: (changed: boolean) => unknown,
): Promise<Child> {
  const { gallery, subject } = subjectRef;
  const faces: Face[] = [];
  for await (const page of listPages("ListFaces", { ...subjectRef, pageSize: 1000 })) {
    faces.push(...page.faces);
  }
  const add = async (files: File[]) => {
    await runEnrolment(withNames(files), { gallery, getSubject: () => subject, exists: true });
    await onChange(true);
  };
  const tile = ({ faceId, source }: Face, index: number) => {
    const face = { gallery, subject, faceId };
    const isLast = faces.length === 1;
    const open = button(faceThumbnail(gallery, face), () => openFace(face, isLast).then(onChange), {
      kind: "link",
      label: `Open face ${index + 1}`,
    });
    const erase = button("", () => deleteFace(face, isLast).then(onChange), {
      icon: "erase",
      label: `Delete face ${index + 1}`,
    });
    const fileName = source && isolateText(source.split("/").at(-1) || source);
    return h("li", {}, open, erase, fileName && h("small", { title: source }, fileName));
  };
  return [
    div(
      "row fit",
      h("h3", { className: "grow" }, count(faces.length, "face")),
      filePicker("Add photos", add, { icon: "plus" }, { accept: IMAGE_TYPES, multiple: true }),
    ),
    h("ul", { className: "faces" }, faces.map(tile)),
  ];
}

function describeTimes({ createTime, expireTime }: Subject, lastEvent?: CameraEvent): Child {
  return [
    `Enrolled on ${formatDate(createTime)}.`,
    lastEvent && [
      ` Last seen on ${formatTime(lastEvent.endTime)}, at `,
      isolateText(lastEvent.camera),
      ".",
    ],
    expireTime && ` To be erased on ${formatTime(Number(expireTime))}.`,
  ];
}

/** Resolves when the dialog closes, to true if the caller's view of the person is out of date. */
export async function openPerson(gallery: string, subject: string): Promise<boolean> {
  const subjectRef = { gallery, subject };
  const title = isolateText(subject);
  const body = new AsyncView();
  const dialog = openDialog(title, body.element, "wide");
  let anyChange = false;

  const onChange = (changed: boolean): unknown => {
    anyChange ||= changed;
    return changed && show();
  };
  const followRename = (name?: string) => {
    subjectRef.subject = name ?? subjectRef.subject;
    return onChange(name !== undefined);
  };
  const onLoadError = (error: unknown): never => {
    if (failedWith(error, "SUBJECT_NOT_FOUND")) {
      if (anyChange) dialog.close();
      anyChange = true;
    }
    throw error;
  };
  const show = (): Promise<void> =>
    body.load("Loading", async (signal) => {
      const [person, { events }, faces] = await Promise.all([
        call("GetSubject", subjectRef, signal),
        call("ListLastSeen", { gallery, subjects: [subjectRef.subject] }, signal),
        facesView(subjectRef, onChange),
      ]).catch(onLoadError);
      setChildren(title, person.subject);
      return [
        h("p", { className: "muted" }, describeTimes(person, events[0])),
        person.learned &&
          notice(
            "warning",
            "This face was learned from a photo, and gives no matches until it is renamed or merged.",
          ),
        div(
          "row",
          button("Rename", () => rename(subjectRef).then(followRename)),
          button("Merge", () => merge(subjectRef).then(followRename)),
          button("Delete", () => deletePerson(subjectRef).then(onChange), { kind: "danger" }),
        ),
        faces,
        metadataView(subjectRef, person.metadata, onChange),
      ];
    });
  void show();
  await dialog.closed;
  return anyChange;
}
