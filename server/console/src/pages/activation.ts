// The dialog that compares a model with the active one, and activates it.

import { call, poll } from "../lib/api";
import { showFormDialog } from "../lib/dialog";
import { type Child, div, h, setChildren } from "../lib/dom";
import { count } from "../lib/format";
import type { Estimate, EstimateResult } from "../lib/messages";
import { loading, notice, showErrorsIn, stat, toast } from "../lib/widgets";

const POLL_INTERVAL_MS = 300;

function renderEstimate({ probeCount, active, proposed, isWorse }: Estimate): Child {
  if (!active || !proposed) return h("p", {}, "This model is already active.");
  if (probeCount === 0) {
    return h("p", {}, "Nobody has two faces, so the models cannot be compared.");
  }
  const renderResult = (label: string, { namedCount, misnamedCount }: EstimateResult) =>
    stat(label, [
      `${namedCount} of ${probeCount}`,
      h("small", {}, misnamedCount > 0 ? `named, and ${misnamedCount} misnamed` : "members named"),
    ]);
  return [
    isWorse && notice("warning", "The new model does clearly worse on your people."),
    div("stats", renderResult("Active model", active), renderResult("New model", proposed)),
    h(
      "small",
      {},
      "One face of each sampled person was held out and identified. A model that was trained on these faces scores too well.",
    ),
  ];
}

/** `source` is the request of EstimateModel and of ActivateModel. */
export async function activateModel(name: Child, source: object): Promise<boolean> {
  const lifetime = new AbortController();
  const estimateBox = div("stack", loading("Trying both models on your people"));
  const estimated = showErrorsIn(estimateBox, async () =>
    setChildren(estimateBox, renderEstimate(await call("EstimateModel", source, lifetime.signal))),
  );
  const progress = h("progress", { hidden: true, ariaLabel: "Faces projected" });
  const state = h("small", { role: "status" });
  const showProgress = async (signal: AbortSignal) => {
    const { activation } = await call("GetStatus", {}, signal);
    if (!activation?.faceCount) return;
    progress.max = activation.faceCount;
    progress.value = activation.facesDone;
    setChildren(
      state,
      `Projected ${activation.facesDone.toLocaleString("en")} of ${count(activation.faceCount, "face")}. Closing this does not stop it.`,
    );
  };
  const activate = async () => {
    const polling = new AbortController();
    const { signal } = polling;
    progress.hidden = false;
    // ActivateModel reports any failure, so polling errors are ignored.
    void poll({
      signal,
      intervalMs: POLL_INTERVAL_MS,
      step: () => showProgress(signal),
      onError: () => {},
    });
    try {
      await call("ActivateModel", source);
      toast("The model is active.");
    } finally {
      polling.abort();
      progress.hidden = true;
      setChildren(state);
    }
  };
  const activated = await showFormDialog({
    title: ["Activate ", name, "?"],
    content: [
      estimateBox,
      h(
        "p",
        {},
        "Every stored face is projected again while the present model goes on serving. It stays in the list, so you can go back.",
      ),
      progress,
      state,
    ],
    submitLabel: "Activate",
    ready: estimated,
    action: activate,
  });
  lifetime.abort();
  return activated;
}
