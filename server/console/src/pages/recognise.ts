// Recognise page: identifies the faces in a photo.

import { call } from "../lib/api";
import { AsyncView } from "../lib/async-view";
import { type Child, div, h, isolateText, setChildren } from "../lib/dom";
import { ignoreReasons } from "../lib/errors";
import { type FileWithPath, IMAGE_TYPES, onDrop, withNames } from "../lib/files";
import { getSkipReason } from "../lib/paths";
import { type Photo, readPhoto } from "../lib/photo";
import type { Page, PageContext, Session } from "../lib/session";
import { button, empty, field, filePicker, heading, select } from "../lib/widgets";
import { cameraView } from "./camera";
import { FaceCard } from "./face-card";
import { FaceOverlay } from "./face-overlay";

const CANDIDATE_COUNT = 3;
const ODDS = [10, 100, 1000, 10_000];

function falseMatchRateField(session: Session, onChange: () => void): HTMLElement {
  const choice = select(
    ODDS.map((odds) => [`${1 / odds}`, `1 in ${odds.toLocaleString("en")}`]),
    `${session.falseMatchRate}`,
  );
  choice.onchange = () => {
    session.falseMatchRate = Number(choice.value);
    onChange();
  };
  return field("Strangers who may get a match", choice);
}

function resultView(context: PageContext, photo: Photo): Child {
  const { session, gallery } = context;
  const overlay = new FaceOverlay(photo.image, photo.width, photo.height);
  const results = new AsyncView();
  results.element.ariaLive = "polite";
  const cardsByBox = new Map<string, FaceCard>();

  const identify = async (signal: AbortSignal): Promise<Child> => {
    const input = { image: photo.base64 };
    const thresholds = { falseMatchRate: session.falseMatchRate };
    const topK = session.hasRole("ROLE_ENROL") ? CANDIDATE_COUNT : 0;
    const [{ faces }, scores] = await Promise.all([
      call("Identify", { gallery, input, thresholds, topK }, signal),
      call("FaceScore", { input }, signal).catch(ignoreReasons("MODEL_UNSUITABLE")),
    ]).catch((error: unknown) => {
      overlay.drawBoxes([]);
      throw error;
    });
    overlay.drawBoxes(faces);
    if (faces.length === 0) {
      const advice = "Try a photo in which a face is larger, and turned to the camera.";
      return div("card", empty("face", "No face found", advice));
    }
    return faces.map((face, index) => {
      const key = JSON.stringify(face.box);
      const group = faces.length > 1 ? { number: index + 1, box: face.box } : undefined;
      const card = cardsByBox.get(key) ?? new FaceCard(context, photo, group, reload);
      cardsByBox.set(key, card);
      card.show(face, scores?.faces[index]?.reasons ?? []);
      return card.element;
    });
  };
  const reload = (): Promise<void> => results.load("Looking for faces", identify);
  void reload();
  return div(
    "split",
    overlay.element,
    div("stack", results.element, falseMatchRateField(session, reload)),
  );
}

/** Steps through several files that were given at once. */
function createFileStepper(session: Session, showFile: (index: number) => unknown) {
  const caption = h("span", { className: "grow", role: "status" });
  const createButton = (text: string, offset: number) =>
    button(text, () => {
      const { files, fileIndex } = session;
      return showFile((fileIndex + offset + files.length) % files.length);
    });
  const element = div(
    "card stepper row fit",
    caption,
    createButton("Previous", -1),
    createButton("Next", 1),
  );
  const update = () => {
    const { files, fileIndex } = session;
    element.hidden = files.length < 2;
    const path = isolateText(files[fileIndex]?.path ?? "");
    setChildren(caption, `Photo ${fileIndex + 1} of ${files.length}: `, path);
  };
  return { element, update };
}

export const recognisePage: Page = (context) => {
  const { session, signal } = context;
  const view = new AsyncView();
  let contentLifetime = new AbortController();

  const replace = (loadingText: string, content: (signal: AbortSignal) => Promise<Child>) => {
    contentLifetime.abort();
    contentLifetime = new AbortController();
    const contentSignal = AbortSignal.any([signal, contentLifetime.signal]);
    stepper.update();
    return view.load(loadingText, () => content(contentSignal));
  };
  const showCurrentPhoto = () =>
    replace("Loading", async () =>
      session.photo ? resultView(context, session.photo) : dropZone(),
    );
  const showFile = (index: number): unknown => {
    const file = session.files[index];
    session.fileIndex = index;
    session.photo = session.faceBox = undefined;
    return (
      file &&
      replace("Reading the photo", async (contentSignal) => {
        const photo = await readPhoto(file);
        contentSignal.throwIfAborted();
        session.photo = photo;
        return resultView(context, photo);
      })
    );
  };
  const stepper = createFileStepper(session, showFile);
  const loadFiles = (files: FileWithPath[]) => {
    if (files.length === 0) return;
    const usable = files.filter(({ path }) => !getSkipReason(path));
    session.files = usable.length > 0 ? usable : files;
    return showFile(0);
  };
  const startCamera = async () => {
    const shown = replace("Starting the camera", (contentSignal) =>
      cameraView(
        { ...context, signal: contentSignal },
        {
          onPhoto: (file) => loadFiles([{ path: "", file }]),
          onCancel: showCurrentPhoto,
          onRestart: startCamera,
        },
      ),
    );
    stepper.element.hidden = true;
    await shown;
  };
  const dropZone = () => {
    const first =
      session.hasRole("ROLE_ENROL") && "A face that is not known yet can be enrolled on the spot.";
    return div(
      "drop-zone",
      empty("photo", "Drop or paste a photo here", ["Or choose one, or use the camera. ", first]),
    );
  };

  onDrop(signal, loadFiles);
  addEventListener("paste", (event) => loadFiles(withNames(event.clipboardData?.files ?? [])), {
    signal,
  });
  void showCurrentPhoto();
  return div(
    "page",
    heading(
      "Recognise",
      "Find out who is in a photo. Nothing is kept unless you enrol it.",
      filePicker(
        "Choose a photo",
        (files) => loadFiles(withNames(files)),
        { kind: "primary", icon: "photo" },
        { accept: IMAGE_TYPES, multiple: true },
      ),
      button("Use the camera", startCamera, { icon: "camera" }),
    ),
    stepper.element,
    view.element,
  );
};
