// A picture with a labelled box on each face.

import { type Child, div, h, isolateText, setChildren } from "../lib/dom";
import { VERDICTS } from "../lib/faces";
import { percent } from "../lib/format";
import type { IdentifiedFace } from "../lib/messages";

const MAX_ENLARGEMENT = 4;

/** The face's number among several, and its name or verdict. */
export function formatFaceLabel(face: IdentifiedFace, index: number, faceCount: number): Child {
  const name = face.subject === undefined ? VERDICTS[face.verdict].text : isolateText(face.subject);
  return faceCount > 1 ? [`${index + 1}`, h("span", { className: "name" }, " · ", name)] : name;
}

export class FaceOverlay {
  readonly element: HTMLElement;
  private readonly frame: HTMLElement;
  private readonly boxes = div("boxes");
  private width = 0;
  private height = 0;

  constructor(picture: HTMLElement, width: number, height: number) {
    this.frame = div("", picture, this.boxes);
    this.element = div("stage", this.frame);
    this.resize(width, height);
  }

  /** Sets the size of the picture that boxes refer to. Returns whether it changed. */
  resize(width: number, height: number): boolean {
    if (width === this.width && height === this.height) return false;
    [this.width, this.height] = [width, height];
    this.frame.style.maxWidth = `min(${MAX_ENLARGEMENT * width}px, var(--stage-height) * ${width / height})`;
    return true;
  }

  drawBoxes(faces: IdentifiedFace[]): void {
    const draw = (face: IdentifiedFace, index: number) => {
      const { box, verdict } = face;
      const style = {
        left: percent(box.x / this.width),
        top: percent(box.y / this.height),
        width: percent(box.width / this.width),
        height: percent(box.height / this.height),
      };
      // Keeps the label inside the image.
      const leftward = box.x > this.width / 2 ? "leftward" : "";
      const inside = box.y + box.height > 0.9 * this.height ? "inside" : "";
      return h(
        "div",
        { className: `box ${VERDICTS[verdict].className} ${inside} ${leftward}`, style },
        h("span", {}, formatFaceLabel(face, index, faces.length)),
      );
    };
    this.boxes.classList.toggle("group", faces.length > 1);
    setChildren(this.boxes, faces.map(draw));
  }
}
