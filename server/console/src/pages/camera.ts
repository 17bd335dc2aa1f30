// Live view of the browser's camera, with tracked faces.

import { call, poll } from "../lib/api";
import { type Child, div, h, setChildren } from "../lib/dom";
import { ApiError, getErrorMessage } from "../lib/errors";
import { toBase64 } from "../lib/files";
import type { IdentifiedFace } from "../lib/messages";
import type { PageContext } from "../lib/session";
import { button, notice } from "../lib/widgets";
import { FaceOverlay, formatFaceLabel } from "./face-overlay";

const FRAME_INTERVAL_MS = 100;
/** Verdicts are removed after this long without a new answer, since the person may have changed. */
const VERDICT_LIFETIME_MS = 1000;

interface CameraActions {
  onPhoto(photo: Blob): unknown;
  onCancel(): unknown;
  onRestart(): unknown;
}

async function openStream(signal: AbortSignal): Promise<MediaStream> {
  if (!isSecureContext)
    throw new Error("browsers allow the camera only over HTTPS, or on localhost");
  const stream = await navigator.mediaDevices
    .getUserMedia({ video: { facingMode: "user" } })
    .catch((error: Error) => {
      throw new Error(
        error.name === "NotAllowedError"
          ? "the browser may not use the camera: allow it in this site's settings, or choose a photo"
          : "no camera is free: connect one, or choose a photo",
      );
    });
  const stop = () => {
    for (const track of stream.getTracks()) track.stop();
  };
  if (signal.aborted) stop();
  signal.addEventListener("abort", stop);
  return stream;
}

function captureFrame(video: HTMLVideoElement): Promise<Blob> {
  const canvas = h("canvas", { width: video.videoWidth, height: video.videoHeight });
  canvas.getContext("2d")?.drawImage(video, 0, 0);
  return new Promise((resolve, reject) =>
    canvas.toBlob(
      (blob) => (blob ? resolve(blob) : reject(new Error("the camera gave no picture"))),
      "image/jpeg",
      0.9,
    ),
  );
}

/** Sends the frames of `video` to TrackFrame and draws the verdicts, until the context's end. */
function trackFaces({ session, gallery, signal }: PageContext, video: HTMLVideoElement): Child {
  const overlay = new FaceOverlay(video, video.videoWidth, video.videoHeight);
  const [names, errorBox] = [div("row centre live-names"), div("")];
  let expiryTimer = 0;
  const showFaces = (faces: IdentifiedFace[]) => {
    clearTimeout(expiryTimer);
    overlay.drawBoxes(faces);
    setChildren(
      names,
      faces.map((face, index) => h("span", {}, formatFaceLabel(face, index, faces.length))),
    );
    if (faces.length > 0) expiryTimer = setTimeout(() => showFaces([]), VERDICT_LIFETIME_MS);
  };

  // Boxes and tracks are valid for one frame size, which changes when a phone is rotated.
  let sessionName = crypto.randomUUID();
  const followFrameSize = () => {
    if (!overlay.resize(video.videoWidth, video.videoHeight)) return;
    sessionName = crypto.randomUUID();
    showFaces([]);
  };
  video.onresize = followFrameSize;

  const sendFrame = async () => {
    followFrameSize();
    const frameSession = sessionName;
    const request = {
      session: frameSession,
      gallery,
      input: { image: await toBase64(await captureFrame(video)) },
      thresholds: { falseMatchRate: session.falseMatchRate },
    };
    const { faces, error } = await call("TrackFrame", request, signal);
    if (error) throw new ApiError(error.reason, error.message);
    if (frameSession === sessionName) showFaces(faces);
    setChildren(errorBox);
  };
  void poll({
    signal,
    intervalMs: FRAME_INTERVAL_MS,
    step: sendFrame,
    onError: (error) => {
      showFaces([]);
      setChildren(errorBox, notice("failed", getErrorMessage(error)));
    },
  });
  return [overlay.element, names, errorBox];
}

/** The camera is on until `context.signal` aborts, or its stream ends. */
export async function cameraView(context: PageContext, actions: CameraActions): Promise<Child> {
  const ended = new AbortController();
  const signal = AbortSignal.any([context.signal, ended.signal]);
  const stream = await openStream(signal);
  const video = h("video", { muted: true, playsInline: true, srcObject: stream });
  await video.play();

  const takePhoto = async () => actions.onPhoto(await captureFrame(video));
  const view = div(
    "stack",
    trackFaces({ ...context, signal }, video),
    div(
      "row centre",
      button("Take a photo", takePhoto, { kind: "primary", icon: "camera" }),
      button("Stop the camera", actions.onCancel),
    ),
  );
  const showEnd = () => {
    ended.abort();
    setChildren(
      view,
      notice(
        "failed",
        h("p", {}, "The camera stopped. It was unplugged, or its permission was withdrawn."),
        button("Start it again", actions.onRestart),
      ),
    );
  };
  for (const track of stream.getVideoTracks()) track.onended = showEnd;
  return view;
}
