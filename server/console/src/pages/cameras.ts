// Cameras page: the state of each camera that has sent frames to the gallery.

import { call, poll } from "../lib/api";
import { AsyncView, setFocusKey } from "../lib/async-view";
import { confirmDestructive } from "../lib/dialog";
import { type Child, div, h, isolateText } from "../lib/dom";
import { formatSentence, getErrorMessage } from "../lib/errors";
import { formatNumber, formatRecentTime } from "../lib/format";
import type { Camera, CameraEvent } from "../lib/messages";
import type { Page } from "../lib/session";
import { button, empty, heading, loading, notice, table } from "../lib/widgets";
import { renderCameraAdvice } from "./events";

const POLL_INTERVAL_MS = 2000;

function renderState({ connected, error }: Camera): Child {
  if (!connected) return h("span", { className: "badge not-face" }, "Disconnected");
  if (!error) return h("span", { className: "badge match" }, "Connected");
  return [
    h("span", { className: "badge failed" }, "Failing"),
    div("", h("small", {}, formatSentence(error))),
  ];
}

function renderLastEvent(event?: CameraEvent): Child {
  if (!event) return "None";
  return [
    event.subject === undefined ? "Someone unknown" : isolateText(event.subject),
    div("", h("small", {}, formatRecentTime(event.endTime))),
  ];
}

export const camerasPage: Page = ({ session, gallery, signal }) => {
  const view = new AsyncView();
  view.show(loading("Loading cameras"));

  const renderRow = (state: Camera): Child[] => {
    const { camera, connected, framesPerSecond, lastFrameTime, lastEvent } = state;
    const erase = () =>
      confirmDestructive(
        "Delete",
        ["the camera ", isolateText(camera)],
        "All its events are erased.",
        () => call("DeleteCamera", { gallery, camera }),
      ).then((changed): unknown => changed && reload());
    const canDelete = session.hasRole("ROLE_ADMIN") && !connected;
    return [
      isolateText(camera),
      renderState(state),
      connected ? formatNumber(+framesPerSecond.toFixed(1)) : "–",
      lastFrameTime > 0 ? formatRecentTime(lastFrameTime) : "None",
      renderLastEvent(lastEvent),
      canDelete && div("row end", setFocusKey(button("Delete", erase, { kind: "danger" }), camera)),
    ];
  };
  const reload = async (): Promise<void> => {
    const { cameras } = await call("ListCameras", { gallery }, signal);
    const headers = ["Camera", "State", "Frames a second", "Last frame", "Last event", ""];
    view.show(
      div(
        "card",
        cameras.length > 0
          ? table(headers, cameras.map(renderRow))
          : empty("camera", "No cameras yet", renderCameraAdvice()),
      ),
    );
  };
  void poll({
    signal,
    intervalMs: session.getPollInterval(POLL_INTERVAL_MS, 1),
    step: reload,
    onError: (error) =>
      view.show(notice("failed", getErrorMessage(error), " This page keeps trying.")),
  });
  return div(
    "page",
    heading(
      "Cameras",
      "A camera skips still scenes, so it may send few frames while it is connected.",
      h("a", { href: "#events", className: "button" }, "Back to events"),
    ),
    view.element,
  );
};
