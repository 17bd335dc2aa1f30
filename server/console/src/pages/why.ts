// Why page: the images and scores that explain one verdict.

import { call } from "../lib/api";
import { loadAsync } from "../lib/async-view";
import { chart, type Marker, type Point, roundUpAxisLimit } from "../lib/chart";
import { type Child, div, h, isolateText, pngUrl, setChildren } from "../lib/dom";
import { formatNames, picture, verdictBadge } from "../lib/faces";
import { count, formatNumber, formatScore, people, percent } from "../lib/format";
import { type Explanation, hasNetwork, type IdentifiedFace, type ModelInfo } from "../lib/messages";
import type { Page } from "../lib/session";
import { card, empty, field, figure, heading } from "../lib/widgets";

const BIN_COUNT = 40;
const AGREE_RGB = [0, 200, 170];
const DIFFER_RGB = [255, 120, 30];
const MAX_TINT = 170;

/** `faceInPhoto` is the same face as Identify judges it among the photo's other faces. */
function describeDecision(
  { face, thresholdScore }: Explanation,
  faceInPhoto: IdentifiedFace,
): Child {
  const [nearest] = face.candidates;
  if (face.verdict === "VERDICT_NOT_A_FACE") {
    return "This picture is too unlike the faces that the model knows, so it is nobody's, whatever its score.";
  }
  if (!nearest) return "This gallery has nobody to compare the face with.";
  if (face.ambiguousSubjects.length > 0) {
    return [
      "The face fits ",
      formatNames(face.ambiguousSubjects),
      ", and the service does not guess between them.",
    ];
  }
  const side = face.verdict === "VERDICT_MATCH" ? "reaches" : "is short of";
  return [
    "The nearest person is ",
    h("strong", {}, isolateText(nearest.subject)),
    `. The score of ${formatScore(nearest.score, thresholdScore)} ${side} the threshold of ${formatScore(thresholdScore, nearest.score)}.`,
    face.verdict === "VERDICT_MATCH" &&
      faceInPhoto.verdict === "VERDICT_UNKNOWN" &&
      " But another face in this photo fits them better, so this one is unknown.",
  ];
}

function renderThresholdCard({ face, thresholdScore, thresholdBreakdown }: Explanation): Child {
  if (!thresholdBreakdown) return null;
  const { falseMatchRate, subjectCount, baseScore, correctedScore, penalizedScore } =
    thresholdBreakdown;
  const formatChange = (from: number, to: number) => {
    const size = formatScore(Math.abs(to - from));
    return Number(size) === 0 ? "No change" : `${to > from ? "+" : "−"}${size}`;
  };
  const odds = Math.round(1 / falseMatchRate).toLocaleString("en");
  const runnerUp = face.candidates[1];
  const rows: [cause: Child, effect: string][] = [
    [
      `At most 1 in ${odds} strangers may get a match, in a gallery of ${people(subjectCount)}. A small gallery gets a cautious start.`,
      formatScore(baseScore),
    ],
    [
      "How common the looks of these two are, and how well the person's other faces fit.",
      formatChange(baseScore, correctedScore),
    ],
    [
      "Blur, covering and other defects, which make different people look alike.",
      formatChange(correctedScore, penalizedScore),
    ],
    [
      [
        "How near other people come, which shows how high a score can be by chance.",
        runnerUp && [
          " The next is ",
          isolateText(runnerUp.subject),
          `, at ${formatScore(runnerUp.score)}.`,
        ],
      ],
      formatChange(penalizedScore, thresholdScore),
    ],
    [
      h("strong", {}, "The threshold for this face"),
      formatScore(thresholdScore, face.candidates[0]?.score),
    ],
  ];
  return card(
    "What sets the threshold",
    "It differs from face to face. Choose the rate of strangers under Recognise.",
    h(
      "ul",
      { className: "entries" },
      rows.map(([cause, effect]) =>
        h("li", {}, div("grow", cause), h("strong", { className: "number" }, effect)),
      ),
    ),
  );
}

/** Maps the grey agreement map to two colours, transparent where it is neutral. */
async function renderAgreementMap(map: string): Promise<HTMLCanvasElement> {
  const image = picture(map, "");
  await image.decode();
  const canvas = h("canvas", { width: image.naturalWidth, height: image.naturalHeight });
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  context.drawImage(image, 0, 0);
  const pixels = context.getImageData(0, 0, canvas.width, canvas.height);
  for (let i = 0; i < pixels.data.length; i += 4) {
    const level = ((pixels.data[i] ?? 0) - 128) / 128;
    pixels.data.set([...(level > 0 ? AGREE_RGB : DIFFER_RGB), MAX_TINT * Math.abs(level)], i);
  }
  context.putImageData(pixels, 0, 0);
  return canvas;
}

async function comparisonCard({ face, crop, nearestCrop, agreement }: Explanation): Promise<Child> {
  const [nearest] = face.candidates;
  const title = "Beside the nearest face";
  const probe = figure(picture(crop, "The face in your photo"), "This face");
  if (!nearest || !nearestCrop) {
    return card(
      title,
      nearest
        ? "The nearest face is kept as weights only, so it has no picture."
        : "Enrol someone to see a comparison.",
      div("trio", probe),
    );
  }
  return card(
    title,
    "Each part is blurred in turn, to see what it does to the score.",
    div(
      "trio",
      probe,
      figure(picture(nearestCrop, "The nearest enrolled face"), isolateText(nearest.subject)),
      figure(
        div(
          "tinted",
          picture(crop, "The parts that agree and differ"),
          await renderAgreementMap(agreement),
        ),
        "Where they agree",
      ),
    ),
    div(
      "legend",
      h("span", { className: "key good" }, "Makes them alike"),
      h("span", { className: "key bad" }, "Sets them apart"),
    ),
  );
}

function reconstruction({ steps, inFaceSpace }: Explanation, model: ModelInfo): Child {
  const title = "Rebuilt from eigenfaces";
  if (steps.length === 0)
    return card(title, "This model has no face space, so it has no eigenfaces.");
  const rebuilt = h("img", { alt: "The reconstruction" });
  const residual = h("img", { alt: "What the reconstruction misses" });
  const [used, error] = [h("span"), h("span")];
  const last = `${steps.length - 1}`;
  const slider = h("input", { type: "range", min: "0", max: last, value: last });
  const show = () => {
    const step = steps[slider.valueAsNumber];
    if (!step) return;
    rebuilt.src = pngUrl(step.reconstruction);
    residual.src = pngUrl(step.residual);
    slider.ariaValueText =
      step.components === 0 ? "The mean face" : count(step.components, "eigenface");
    setChildren(used, slider.ariaValueText);
    setChildren(error, `The mean squared error is ${formatNumber(step.meanSquaredError)}.`);
  };
  slider.oninput = show;
  show();
  return card(
    title,
    [
      "The mean face, plus a share of each eigenface.",
      hasNetwork(model) && " The score comes from the neural network, not from this picture.",
    ],
    div(
      "trio",
      figure(picture(inFaceSpace, "The face as the eigenfaces take it"), "In face space"),
      figure(rebuilt, used),
      figure(residual, "Residual"),
    ),
    field("Eigenfaces", slider, error),
  );
}

/** The outline of a histogram, as fractions of `scores`. */
function histogram(scores: number[], from: number, to: number): Point[] {
  if (scores.length === 0) return [];
  const width = (to - from) / BIN_COUNT;
  const bins = scores.map((score) => Math.min(Math.floor((score - from) / width), BIN_COUNT - 1));
  return Array.from({ length: BIN_COUNT }, (_, bin): Point[] => {
    const fraction = bins.filter((other) => other === bin).length / scores.length;
    return [
      [from + bin * width, fraction],
      [from + (bin + 1) * width, fraction],
    ];
  }).flat();
}

function scoreDistributionCard({
  face,
  samples: { strangers, members },
  thresholdScore,
}: Explanation): Child {
  const score = face.candidates[0]?.score;
  if (score === undefined) return null;
  const all = [score, thresholdScore, ...strangers, ...members];
  // The range is a multiple of 0.04, so that each of the four ticks has a round label.
  const to = Math.min(Math.ceil(100 * Math.max(...all) + 0.5) / 100, 1);
  const from = Math.max(to - 0.04 * Math.ceil((to - Math.min(...all)) / 0.04 + 0.1), 0);
  const series = [
    {
      points: histogram(strangers, from, to),
      className: "bad",
      name: "Strangers: enrolled faces against the nearest other person",
    },
    {
      points: histogram(members, from, to),
      className: "good",
      name: "Members: enrolled faces against their own person",
    },
  ];
  const top = roundUpAxisLimit(
    Math.max(0.1, ...series.flatMap(({ points }) => points.map(([, y]) => y))),
  );
  const markers: Marker[] = [
    {
      x: thresholdScore,
      label: `Threshold ${formatScore(thresholdScore, score)}`,
      className: "dashed",
    },
    { x: score, label: `This face ${formatScore(score, thresholdScore)}`, className: "main" },
  ];
  const formatRank = (scores: number[]) =>
    `${scores.filter((other) => other < score).length} of ${scores.length}`;
  const summary = [
    strangers.length > 0
      ? `This face scores higher than ${formatRank(strangers)} strangers.`
      : "Enrol a second person to see how strangers score.",
    members.length > 0
      ? `It scores higher than ${formatRank(members)} members.`
      : "Enrol a second face of someone to see how members score.",
  ].join(" ");
  return card(
    "Among this gallery's scores",
    summary,
    chart(
      summary,
      { from, to, label: (x) => x.toFixed(2) },
      { from: 0, to: top, label: percent },
      series,
      markers,
    ),
  );
}

export const whyPage: Page = ({ session, gallery }) => {
  const { photo, faceBox: box, falseMatchRate } = session;
  const explain = async (signal: AbortSignal) => {
    const request = { gallery, thresholds: { falseMatchRate } };
    const image = photo?.base64;
    const [explanation, { faces }] = await Promise.all([
      call("Explain", { ...request, input: { image, box } }, signal),
      call("Identify", { ...request, input: { image } }, signal),
    ]);
    const explainedBox = JSON.stringify(explanation.face.box);
    const faceInPhoto =
      faces.find((face) => JSON.stringify(face.box) === explainedBox) ?? explanation.face;
    return [
      div(
        "card row fit verdict",
        verdictBadge(faceInPhoto),
        h("p", { className: "grow" }, describeDecision(explanation, faceInPhoto)),
      ),
      div(
        "pair",
        await comparisonCard(explanation),
        reconstruction(explanation, session.status.model),
      ),
      renderThresholdCard(explanation),
      scoreDistributionCard(explanation),
    ];
  };
  const toRecognise = (text: string, className: string) =>
    h("a", { href: "#recognise", className: `button ${className}` }, text);
  return div(
    "page",
    heading(
      "Why",
      "What lies behind the verdict on a face.",
      session.photo && toRecognise("Back to the photo", ""),
    ),
    session.photo
      ? loadAsync("Taking the face apart", explain)
      : div(
          "card",
          empty(
            "why",
            "Nothing to explain yet",
            "Recognise a photo, then ask why of any face in it.",
            toRecognise("Recognise a photo", "primary"),
          ),
        ),
  );
};
