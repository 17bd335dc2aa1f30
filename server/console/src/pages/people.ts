// People page: a gallery's subjects, with pagination and search.

import { call, listPages } from "../lib/api";
import { type ListPage, PagedView, setFocusKey } from "../lib/async-view";
import { div, h, isolateText, setChildren } from "../lib/dom";
import { faceThumbnail } from "../lib/faces";
import { downloadCsv, type FileWithPath, onDrop } from "../lib/files";
import { count, formatRecentTime, people } from "../lib/format";
import type { Subject } from "../lib/messages";
import type { Page } from "../lib/session";
import { button, debounce, empty, filePicker, heading } from "../lib/widgets";
import { enrolFiles } from "./bulk";
import { createGallery, deleteGallery } from "./galleries";
import { openPerson } from "./person";

const PAGE_SIZE = 48;

/** Maps each of `subjects` who has an event to the end time of their newest. */
async function getLastSeenTimes(
  gallery: string,
  subjects: Subject[],
  signal?: AbortSignal,
): Promise<Map<string | undefined, number>> {
  if (subjects.length === 0) return new Map();
  const request = { gallery, subjects: subjects.map(({ subject }) => subject) };
  const { events } = await call("ListLastSeen", request, signal);
  return new Map(events.map(({ subject, endTime }) => [subject, endTime]));
}

async function downloadPeople(gallery: string): Promise<void> {
  const formatIso = (seconds?: number) => (seconds ? new Date(seconds * 1000).toISOString() : "");
  const rows = [["Name", "Faces", "Enrolled", "Metadata", "Last seen"]];
  for await (const { subjects } of listPages("ListSubjects", { gallery, pageSize: 1000 })) {
    const lastSeenTimes = await getLastSeenTimes(gallery, subjects);
    for (const { subject, faceCount, createTime, metadata } of subjects) {
      rows.push([
        subject,
        `${faceCount}`,
        formatIso(Number(createTime)),
        JSON.stringify(metadata),
        formatIso(lastSeenTimes.get(subject)),
      ]);
    }
  }
  downloadCsv("people.csv", rows);
}

function renderEmptyList(isSearch: boolean): HTMLElement {
  if (isSearch) {
    const advice = "Try a part of it. Case and accents do not matter.";
    return div("card", empty("people", "Nobody by that name", advice));
  }
  return div(
    "drop-zone",
    empty(
      "folder",
      "Nobody here yet",
      "Drop a folder here that has a folder of photos for each person, or enrol one face from a photo.",
      h("a", { href: "#recognise", className: "button" }, "Enrol from a photo"),
    ),
  );
}

export const peoplePage: Page = (context) => {
  const { session, gallery, signal } = context;
  const size = h("span");
  const search = h("input", {
    type: "search",
    placeholder: "Search by name",
    ariaLabel: "Search by name",
  });

  const showSize = () => {
    const { subjectCount = 0, faceCount = 0 } = session.findGallery(gallery) ?? {};
    setChildren(
      size,
      `${people(subjectCount)} and ${count(faceCount, "face")} in `,
      isolateText(gallery),
      ".",
    );
  };
  const reload = (): Promise<unknown> => Promise.all([session.refresh(), list.reload()]);
  const enrol = (files: FileWithPath[]) => enrolFiles(gallery, files).then(reload);
  const enrolDirectory = (files: File[]) =>
    enrol(files.map((file) => ({ path: file.webkitRelativePath, file })));

  const renderTile = (person: Subject, lastSeenTime?: number) => {
    const { subject, firstFaceId, faceCount, learned } = person;
    const content = [
      faceThumbnail(gallery, { subject, faceId: firstFaceId }),
      h("strong", {}, isolateText(subject)),
      h("small", {}, count(faceCount, "face"), learned && ", not named yet"),
      lastSeenTime !== undefined && h("small", {}, `Seen ${formatRecentTime(lastSeenTime)}`),
    ];
    const open = async () => (await openPerson(gallery, subject)) && reload();
    return h("li", {}, setFocusKey(button(content, open), `person ${subject}`));
  };
  const loadPage = async (pageToken: string, signal: AbortSignal): Promise<ListPage> => {
    const request = { gallery, search: search.value.trim(), pageSize: PAGE_SIZE, pageToken };
    const { subjects, nextPageToken } = await call("ListSubjects", request, signal);
    const lastSeenTimes = await getLastSeenTimes(gallery, subjects, signal);
    const tiles = subjects.map((person) => renderTile(person, lastSeenTimes.get(person.subject)));
    const isEmpty = tiles.length === 0;
    const content = isEmpty
      ? renderEmptyList(request.search !== "")
      : h("ul", { className: "people" }, tiles);
    return { content, isEmpty, nextPageToken };
  };
  const list = new PagedView("Loading people", loadPage);

  search.oninput = debounce(() => list.showFirstPage());
  session.addEventListener("refresh", showSize, { signal });
  onDrop(signal, enrol);
  showSize();
  void list.reload();
  return div(
    "page",
    heading(
      "People",
      size,
      filePicker(
        "Enrol a folder",
        enrolDirectory,
        { kind: "primary", icon: "folder" },
        { webkitdirectory: true },
      ),
      h("a", { href: "#people/review", className: "button" }, "Check for mistakes"),
    ),
    div(
      "row tools",
      search,
      button("Download the list", () => downloadPeople(gallery), {
        kind: "quiet",
        icon: "download",
      }),
      session.isServerAdmin &&
        button("New gallery", () => createGallery(session), { kind: "quiet", icon: "plus" }),
      session.hasRole("ROLE_ADMIN") &&
        button("Delete gallery", () => deleteGallery(context), { kind: "quiet", icon: "erase" }),
    ),
    list.element,
  );
};
