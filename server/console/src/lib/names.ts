// Typing a person's name, with suggestions from the gallery.

import { call } from "./api";
import { div, h, isolateText, setChildren } from "./dom";
import { ignoreReasons } from "./errors";
import { button, debounce, showErrorsIn, whileBusy } from "./widgets";

const MAX_SUGGESTIONS = 4;

/** `subject` has the stored spelling if the person exists. */
export type ResolvedName = { subject: string; exists: boolean };

export class NameInput {
  readonly input = h("input", { required: true, pattern: ".*\\S.*", autocomplete: "off" });
  readonly suggestions = h("div", { className: "row suggestions", ariaLive: "polite" });
  /** From `setName`. It is not trimmed, since a stored name may have white space around it. */
  private chosenName?: string;

  /** `excluded` is never suggested. */
  constructor(
    private readonly gallery: string,
    private readonly excluded?: string,
  ) {
    // Suggestions are optional, and submitting reports any lasting error.
    const suggest = () => this.suggestNames().catch(() => setChildren(this.suggestions));
    this.input.addEventListener("input", debounce(suggest));
  }

  get text(): string {
    const { value } = this.input;
    return value === this.chosenName ? value : value.trim().normalize();
  }

  setName(name: string): void {
    this.input.value = this.chosenName = name;
    setChildren(this.suggestions);
  }

  /** Looks the text up in the gallery, ignoring case. */
  async resolve(): Promise<ResolvedName> {
    const { gallery, text } = this;
    const found = await call("GetSubject", { gallery, subject: text, ignoreCase: true }).catch(
      ignoreReasons("SUBJECT_NOT_FOUND"),
    );
    return { subject: found?.subject ?? text, exists: found !== undefined };
  }

  private async suggestNames(): Promise<void> {
    const { gallery, text } = this;
    const request = { gallery, search: text, pageSize: 20 };
    const isTyped = text !== "" && text !== this.chosenName;
    const subjects = isTyped ? (await call("ListSubjects", request)).subjects : [];
    if (text !== this.text) return;
    const buttons = subjects
      .filter(({ subject, learned }) => !learned && subject !== this.excluded)
      .slice(0, MAX_SUGGESTIONS)
      .map(({ subject }) => button(isolateText(subject), () => this.chooseName(subject)));
    setChildren(this.suggestions, buttons.length > 0 && h("small", {}, "Enrolled:"), buttons);
  }

  private chooseName(name: string): void {
    this.setName(name);
    this.input.dispatchEvent(new Event("input"));
    this.input.focus();
  }
}

/** An inline form that passes the resolved name to `action`, and shows its error. */
export function createNameForm(
  name: NameInput,
  submitLabel: string,
  action: (name: ResolvedName) => unknown,
): HTMLFormElement {
  name.input.placeholder = "Who is this?";
  name.input.ariaLabel = "Name";
  const submit = h("button", { type: "submit", className: "primary" }, submitLabel);
  const errorBox = div("");
  const form = h(
    "form",
    { className: "stack" },
    div("row fit", name.input, submit),
    name.suggestions,
    errorBox,
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    void whileBusy(submit, () => showErrorsIn(errorBox, async () => action(await name.resolve())));
  };
  return form;
}
