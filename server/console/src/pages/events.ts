// Events page: who passed which camera, live and with filters.

import { call, poll } from "../lib/api";
import { keepFocus, type ListPage, PagedView, setFocusKey } from "../lib/async-view";
import { showFormDialog } from "../lib/dialog";
import { type Child, div, h, isolateText, setChildren } from "../lib/dom";
import { getErrorMessage, ignoreReasons } from "../lib/errors";
import { createEventThumbnail, verdictBadge } from "../lib/faces";
import { formatDuration, formatScore, formatTime } from "../lib/format";
import type { CameraEvent } from "../lib/messages";
import { NameInput } from "../lib/names";
import type { Page, PageContext } from "../lib/session";
import { button, debounce, empty, field, heading, notice, select } from "../lib/widgets";
import { editRetention } from "./galleries";
import { openPerson } from "./person";

const PAGE_SIZE = 30;
const WATCH_INTERVAL_MS = 300;
/** WatchEvents, ListEvents, and GetEvent for a new picture. */
const CALLS_PER_UPDATE = 3;

export function renderCameraAdvice(): Child {
  return ["Connect a camera with ", h("code", {}, "facespace-camera --camera NAME SOURCE")];
}

class EventFilters {
  readonly element: HTMLElement;
  private readonly camera = select([["", "All"]]);
  private readonly verdict = select([
    ["", "All"],
    ["VERDICT_MATCH", "Match"],
    ["VERDICT_UNKNOWN", "Unknown"],
  ]);
  private readonly since = h("input", { type: "datetime-local" });
  private readonly until = h("input", { type: "datetime-local" });
  private readonly person: NameInput;

  constructor(gallery: string, onChange: () => unknown) {
    this.person = new NameInput(gallery);
    Object.assign(this.person.input, { required: false, placeholder: "Anyone" });
    const notify = debounce(onChange);
    for (const control of [this.camera, this.verdict, this.since, this.until, this.person.input]) {
      control.addEventListener("input", notify);
    }
    this.element = div(
      "stack",
      div(
        "filters",
        field("Person", this.person.input),
        field("Camera", this.camera),
        field("Verdict", this.verdict),
        field("From", this.since),
        field("Until", this.until),
      ),
      this.person.suggestions,
    );
  }

  addCameras(names: string[]): void {
    for (const name of names) {
      if ([...this.camera.options].some(({ value }) => value === name)) continue;
      this.camera.append(h("option", { value: name }, name));
    }
  }

  /** The fields of a ListEvents request. Those that are not set are undefined. */
  async readRequest(): Promise<object> {
    const readSeconds = ({ value }: HTMLInputElement) =>
      value ? new Date(value).getTime() / 1000 : undefined;
    return {
      camera: this.camera.value || undefined,
      verdict: this.verdict.value || undefined,
      since: readSeconds(this.since),
      until: readSeconds(this.until),
      subject: this.person.text ? (await this.person.resolve()).subject : undefined,
    };
  }
}

function nameEvent(gallery: string, { eventId, subject }: CameraEvent): Promise<boolean> {
  const name = new NameInput(gallery, subject);
  return showFormDialog({
    title: "Who is this?",
    content: [
      div("row centre face-details", createEventThumbnail(gallery, eventId)),
      field("Name", name.input, "The picture is enrolled under this name, new or enrolled."),
      name.suggestions,
    ],
    submitLabel: "Enrol",
    action: async () => {
      const { subject, exists: requireSubject } = await name.resolve();
      await call("NameEvents", { gallery, eventIds: [eventId], subject, requireSubject });
    },
  });
}

function renderEventRow(
  gallery: string,
  event: CameraEvent,
  reloadIfChanged: (changed: boolean) => unknown,
): HTMLElement {
  const { eventId, subject, camera, startTime, endTime, ended, score, hasCrop } = event;
  const title =
    subject === undefined
      ? h("strong", {}, "Someone unknown")
      : button(isolateText(subject), () => openPerson(gallery, subject).then(reloadIfChanged), {
          kind: "link",
        });
  const facts = [
    formatTime(startTime),
    ended ? formatDuration(endTime - startTime) : "in view now",
    event.namedManually ? "named afterwards" : score && `score ${formatScore(score)}`,
    event.dismissed && "dismissed",
  ];
  const row = h(
    "li",
    {},
    createEventThumbnail(gallery, hasCrop ? eventId : undefined),
    div(
      "grow",
      title,
      h("small", {}, isolateText(camera)),
      h("small", {}, facts.filter(Boolean).join(" · ")),
    ),
    div(
      "actions",
      verdictBadge(event),
      hasCrop &&
        button(
          subject === undefined ? "Name" : "Wrong name",
          () => nameEvent(gallery, event).then(reloadIfChanged),
          { kind: "quiet" },
        ),
    ),
  );
  return setFocusKey(row, `event ${eventId}`);
}

/**
 * Calls `onChange` once the watch has started, and whenever an event of the gallery may have
 * changed. The returned element says whether the watch is running.
 */
function watchEvents({ session, gallery, signal }: PageContext, onChange: () => unknown) {
  const badge = h("span", { className: "badge match", hidden: true }, "Live");
  const errorBox = div("");
  let cursor = "";
  let generation = "";
  const step = async () => {
    // Browsers allow few connections to a server, so a hidden tab holds none.
    if (document.hidden) return;
    const request = { gallery, cursor, trigger: "EVENT_TRIGGER_ANY_CHANGE" };
    const response = await call("WatchEvents", request, signal);
    const hasChanged = !cursor || response.events.length > 0 || response.generation !== generation;
    ({ cursor, generation } = response);
    badge.hidden = false;
    setChildren(errorBox);
    if (hasChanged) await onChange();
  };
  const onError = (error: unknown) => {
    cursor = "";
    badge.hidden = true;
    setChildren(errorBox, notice("failed", "This list is not live. ", getErrorMessage(error)));
  };
  const intervalMs = session.getPollInterval(WATCH_INTERVAL_MS, CALLS_PER_UPDATE);
  void poll({ signal, intervalMs, step, onError });
  return { badge, errorBox };
}

export const eventsPage: Page = (context) => {
  const { session, gallery, signal } = context;
  const filters = new EventFilters(gallery, () => list.showFirstPage());
  const reloadIfChanged = (changed: boolean): unknown => changed && list.reload();
  const rowList = h("ul", { className: "card events", tabIndex: -1 });
  /** By the event's JSON, so that a row that has not changed keeps its picture. */
  let rowsByEvent = new Map<string, HTMLElement>();

  const loadPage = async (pageToken: string, signal: AbortSignal): Promise<ListPage> => {
    const filter = await filters.readRequest();
    const request = { ...filter, gallery, pageSize: PAGE_SIZE, pageToken };
    const { events = [], nextPageToken = "" } =
      (await call("ListEvents", request, signal).catch(ignoreReasons("SUBJECT_NOT_FOUND"))) ?? {};
    filters.addCameras(events.map(({ camera }) => camera));
    rowsByEvent = new Map(
      events.map((event) => {
        const key = JSON.stringify(event);
        return [key, rowsByEvent.get(key) ?? renderEventRow(gallery, event, reloadIfChanged)];
      }),
    );
    if (events.length > 0) {
      keepFocus(rowList, () => setChildren(rowList, [...rowsByEvent.values()]));
      return { content: rowList, isEmpty: false, nextPageToken };
    }
    const content = Object.values(filter).some((value) => value !== undefined)
      ? empty("clock", "No event fits these filters", "A person needs their whole name.")
      : empty("clock", "No events yet", renderCameraAdvice());
    return { content: div("card", content), isEmpty: true, nextPageToken };
  };
  const list = new PagedView("Loading events", loadPage);

  const lead = h("span");
  const showRetention = () => {
    const seconds = Number(session.findGallery(gallery)?.retention.eventSeconds);
    setChildren(
      lead,
      `Who passed a camera, kept for ${seconds > 0 ? formatDuration(seconds) : "ever"}.`,
    );
  };
  session.addEventListener("refresh", showRetention, { signal });
  showRetention();
  // Without this list, the filter still offers the cameras of the events that are shown.
  call("ListCameras", { gallery }, signal).then(
    ({ cameras }) => filters.addCameras(cameras.map(({ camera }) => camera)),
    () => {},
  );
  void list.reload();
  const { badge, errorBox } = watchEvents(context, () => list.reload());
  return div(
    "page",
    heading(
      "Events",
      lead,
      badge,
      h("a", { href: "#events/cameras", className: "button" }, "Cameras"),
      session.hasRole("ROLE_ADMIN") && button("Retention", () => editRetention(context)),
    ),
    filters.element,
    errorBox,
    list.element,
  );
};
