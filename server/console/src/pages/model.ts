// Model page: the active model's eigenfaces, and model activation.

import { call } from "../lib/api";
import { AsyncView, loadAsync } from "../lib/async-view";
import { chart, type Point } from "../lib/chart";
import { confirmDestructive } from "../lib/dialog";
import { type Child, div, h, isolateText, setChildren } from "../lib/dom";
import { picture } from "../lib/faces";
import { toBase64 } from "../lib/files";
import { count, formatRecentTime, people, percent } from "../lib/format";
import { hasNetwork, type ModelInfo, type Space } from "../lib/messages";
import type { Page, Session } from "../lib/session";
import {
  button,
  card,
  field,
  figure,
  filePicker,
  heading,
  select,
  stat,
  table,
} from "../lib/widgets";
import { activateModel } from "./activation";

const EIGENFACE_COUNT = 15;
const MAX_MODEL_MIB = 64;

function varianceCard({ varianceShares }: Space): Child {
  const points: Point[] = [[0, 0]];
  let total = 0;
  for (const fraction of varianceShares) {
    total += fraction;
    points.push([points.length, total]);
  }
  const to = Math.max(varianceShares.length, 1);
  const ticks = [...new Set([0, 1, 2, 3, 4].map((quarter) => Math.round((to * quarter) / 4)))];
  const summary = `The ${count(varianceShares.length, "eigenface")} hold ${Math.round(100 * total)}% of the variation among the training faces.`;
  return card(
    "Variance",
    summary,
    chart(
      summary,
      { from: 0, to, ticks, label: String, title: "Eigenfaces" },
      { from: 0, to: 1, label: percent },
      [{ points, className: "main" }],
    ),
  );
}

function spaceView(space: Space): Child {
  const eigenfaces = space.eigenfaces.map((png, index) =>
    figure(
      picture(png, `Eigenface ${index + 1}`),
      `${index + 1} · ${(100 * (space.varianceShares[index] ?? 0)).toFixed(1)}%`,
    ),
  );
  return [
    card(
      "The mean face and the first eigenfaces",
      "Each eigenface is a way in which faces differ from the mean, with its share of the variance.",
      div("eigenfaces", figure(picture(space.mean, "The mean face"), "Mean"), eigenfaces),
    ),
    varianceCard(space),
  ];
}

function spacesView(spaces: Space[]): Child {
  const [first] = spaces;
  if (!first)
    return card(
      "No face space",
      "This model compares faces without eigenfaces, so there are none to show.",
    );
  const shown = div("stack", spaceView(first));
  const choice = select(spaces.map(({ name }, index) => [`${index}`, name]));
  choice.onchange = () => setChildren(shown, spaceView(spaces[choice.selectedIndex] ?? first));
  return [spaces.length > 1 && field("Face space", choice), shown];
}

function storedModels(reloadIfChanged: (changed: boolean) => unknown): Child {
  const activate = (name: Child, source: object) =>
    activateModel(name, source).then(reloadIfChanged);
  const row = (model: ModelInfo): Child[] => {
    const { modelId, title, dimensions, takesPhotos, active, createTime } = model;
    const renderName = () => [isolateText(title), " ", h("code", {}, modelId)];
    const erase = () =>
      confirmDestructive("Delete", renderName(), "Its file is erased from the store.", () =>
        call("DeleteModel", { modelId }),
      );
    const actions = [
      button("Activate", () => activate(renderName(), { modelId })),
      button("Delete", () => erase().then(reloadIfChanged), { kind: "danger" }),
    ];
    return [
      [isolateText(title), div("", h("code", {}, modelId))],
      dimensions.toLocaleString("en"),
      takesPhotos ? "Photos" : "Aligned images",
      formatRecentTime(Number(createTime)),
      div("row end", active ? h("span", { className: "badge match" }, "Active") : actions),
    ];
  };
  const upload = async ([file]: File[]) => {
    if (!file) return;
    if (file.size > MAX_MODEL_MIB * 2 ** 20)
      throw new Error(
        `a model of more than ${MAX_MODEL_MIB} MiB needs the command: facespace model activate FILE`,
      );
    await activate(isolateText(file.name), { model: await toBase64(file, MAX_MODEL_MIB) });
  };
  return card(
    "Stored models",
    "Nobody needs to enrol again when the model changes. Make a model file with facespace-model train.",
    loadAsync("Loading models", async (signal) => [
      table(
        ["Model", "Weights", "Takes", "Stored", ""],
        (await call("ListModels", {}, signal)).models.map(row),
      ),
      div(
        "row",
        filePicker("Activate a model file", upload, { kind: "primary" }),
        ["sface", "stock"].map((modelId) =>
          button(`Activate the ${modelId} model`, () =>
            activate(`the ${modelId} model`, { modelId }),
          ),
        ),
      ),
    ]),
  );
}

/** Relates the number of weights to the number of eigenfaces, which need not be the same. */
function describeWeights(model: ModelInfo, [space]: Space[]): Child {
  const weights = `${count(model.dimensions, "number")}, its weights`;
  return [
    hasNetwork(model)
      ? `A pretrained neural network turns each face into ${weights}, by which faces are compared.`
      : `Each face is stored and compared as ${weights}.`,
    space && [
      ` The ${count(space.varianceShares.length, "eigenface")} below are made of pixels, and rebuild a face under Why.`,
      hasNetwork(model)
        ? " The network does not use them."
        : " Only some methods take the weights from them, so the two counts can differ.",
    ],
  ];
}

async function modelView(
  session: Session,
  reloadIfChanged: (changed: boolean) => unknown,
  signal: AbortSignal,
): Promise<Child> {
  const [{ model, spaces, trainingImages, trainingPeople }] = await Promise.all([
    call("DescribeModel", { eigenfaces: EIGENFACE_COUNT }, signal),
    session.refresh(),
  ]);
  return [
    card(model.title, describeWeights(model, spaces)),
    div(
      "stats",
      stat("Method", isolateText(model.method)),
      stat("Takes", model.takesPhotos ? "Photos" : "Aligned images"),
      stat("Weights a face", model.dimensions.toLocaleString("en")),
      stat(hasNetwork(model) ? "Calibrated on" : "Trained on", [
        count(trainingImages, "image"),
        h("small", {}, people(trainingPeople)),
      ]),
    ),
    spacesView(spaces),
    session.isServerAdmin && storedModels(reloadIfChanged),
  ];
}

export const modelPage: Page = ({ session }) => {
  const view = new AsyncView();
  const reloadIfChanged = (changed: boolean): unknown =>
    changed &&
    view.load("Drawing the model", (signal) => modelView(session, reloadIfChanged, signal));
  reloadIfChanged(true);
  return div(
    "page",
    heading("Model", "What the active model has learned about faces."),
    view.element,
  );
};
