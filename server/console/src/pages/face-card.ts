// The result for one face, with its actions.

import { keepFocus } from "../lib/async-view";
import { type Child, div, h, isolateText, setChildren } from "../lib/dom";
import { enrolFace } from "../lib/enrol";
import { formatSentence } from "../lib/errors";
import { faceThumbnail, formatNames, verdictBadge } from "../lib/faces";
import { formatScore, percent } from "../lib/format";
import type { Advice, Box, Candidate, IdentifiedFace } from "../lib/messages";
import { createNameForm, NameInput, type ResolvedName } from "../lib/names";
import type { Photo } from "../lib/photo";
import type { PageContext, Session } from "../lib/session";
import { button, notice, toast } from "../lib/widgets";

const PORTRAIT_SIDE_PX = 128;
/** The side of a card's portrait, relative to the face's box. */
const PORTRAIT_SCALE = 1.4;

function candidateRow(gallery: string, candidate: Candidate): HTMLElement {
  const bar = div("bar", h("div", { style: { width: percent(candidate.score) } }));
  return h(
    "li",
    {},
    faceThumbnail(gallery, candidate),
    div("grow", isolateText(candidate.subject), bar),
    h("span", { className: "number" }, formatScore(candidate.score)),
  );
}

function describeVerdict(session: Session, face: IdentifiedFace): Child {
  if (face.score !== undefined) {
    return session.hasRole("ROLE_ENROL")
      ? `The score is ${formatScore(face.score)}.`
      : `The score is about ${face.score}.`;
  }
  if (face.verdict === "VERDICT_NOT_A_FACE") {
    return session.status.model.takesPhotos
      ? "This is too unlike the faces that the model knows."
      : "This model takes pictures that are cropped to the face, as its training pictures were.";
  }
  if (face.ambiguousSubjects.length > 0) {
    return [
      "It fits ",
      formatNames(face.ambiguousSubjects),
      " alike. If they are one person, merge them under People.",
    ];
  }
  if (face.learnedAs !== undefined)
    return ["It was seen before, and kept as ", isolateText(face.learnedAs), "."];
  if (!session.hasRole("ROLE_ENROL")) return "Nobody in this gallery is near enough.";
  return face.candidates.length > 0
    ? "Nobody is near enough. Give a name, new or enrolled, to add this face."
    : "This gallery is empty. Give a name to enrol this face, then try another photo.";
}

/** Draws the part of `photo` around `box`. */
function drawPortrait({ image, width }: Photo, box: Box): HTMLElement {
  const canvas = h("canvas", { width: PORTRAIT_SIDE_PX, height: PORTRAIT_SIDE_PX });
  const scale = image.naturalWidth / width; // A preview is smaller than the photo.
  const side = PORTRAIT_SCALE * Math.max(box.width, box.height) * scale;
  const left = (box.x + box.width / 2) * scale - side / 2;
  const top = (box.y + box.height / 2) * scale - side / 2;
  canvas
    .getContext("2d")
    ?.drawImage(image, left, top, side, side, 0, 0, canvas.width, canvas.height);
  return div("portrait own", canvas);
}

/** One face of a photo. Its card lasts through new verdicts, and so keeps a name that was typed. */
export class FaceCard {
  readonly element = h("section", { className: "card face", tabIndex: -1 });
  private readonly summary = div("stack");
  private readonly details = div("stack");
  private readonly name: NameInput;
  private readonly form: HTMLElement;
  private warnings: Advice[] = [];

  /** `group` is set if the photo has several faces. Its `number` starts at 1. */
  constructor(
    private readonly context: PageContext,
    private readonly photo: Photo,
    private readonly group: { number: number; box: Box } | undefined,
    private readonly onEnrolled: () => unknown,
  ) {
    this.name = new NameInput(context.gallery);
    this.form = createNameForm(this.name, "Enrol", (name) => this.enrol(name));
    const canEnrol = context.session.hasRole("ROLE_ENROL");
    this.element.append(this.summary, ...(canEnrol ? [this.form, this.details] : []));
  }

  show(face: IdentifiedFace, qualityAdvice: Advice[]): void {
    const { session, gallery } = this.context;
    const { subject, verdict, candidates } = face;
    const unnamedTitle = verdict === "VERDICT_UNKNOWN" ? "Someone unknown" : "No face here";
    const messages = new Set([...qualityAdvice, ...this.warnings].map(({ message }) => message));
    setChildren(
      this.summary,
      div(
        "row fit",
        this.group && drawPortrait(this.photo, this.group.box),
        h(
          "h2",
          { className: "grow" },
          this.group && `${this.group.number} · `,
          subject === undefined ? unnamedTitle : isolateText(subject),
        ),
        verdictBadge(face),
      ),
      h("p", { className: "muted" }, describeVerdict(session, face)),
      [...messages].map((message) => notice("warning", formatSentence(message))),
    );
    this.form.hidden = verdict !== "VERDICT_UNKNOWN" && this.name.input.value === "";

    const explain = () => {
      session.faceBox = this.group?.box;
      location.hash = "#why";
    };
    const askForName = () => {
      this.form.hidden = false;
      this.name.input.focus();
    };
    const rows = candidates.map((candidate) => candidateRow(gallery, candidate));
    const details = [
      rows.length > 0 && [
        h("h3", {}, "Nearest people"),
        h("ol", { className: "candidates" }, rows),
      ],
      div(
        "row",
        button("Why?", explain, { icon: "why" }),
        subject !== undefined && [
          button("Add to their faces", () => this.enrol({ subject, exists: true }), {
            icon: "plus",
          }),
          button("Wrong name", askForName),
        ],
      ),
    ];
    keepFocus(this.element, () => setChildren(this.details, details));
  }

  private async enrol(name: ResolvedName): Promise<void> {
    const { subject, duplicate, warnings } = await enrolFace({
      ...name,
      gallery: this.context.gallery,
      input: { image: this.photo.base64, box: this.group?.box },
      source: this.photo.source,
    });
    toast([isolateText(subject), duplicate ? " already has this picture." : " is enrolled."]);
    this.warnings = warnings;
    this.name.setName("");
    if (this.element.contains(document.activeElement)) this.element.focus({ preventScroll: true });
    await this.onEnrolled();
  }
}
