// Reusable controls, and loading, empty and error states.

import { type Child, div, h, setChildren } from "./dom";
import { getErrorMessage } from "./errors";
import { type IconName, icon } from "./icons";

const MAX_TOASTS = 3;
const DEBOUNCE_MS = 120;

/** Replaces a toast with the same text, and the oldest ones beyond MAX_TOASTS. */
export function toast(message: Child, kind: "done" | "failed" = "done"): void {
  const container = document.getElementById("toasts");
  const note = div(
    `toast ${kind}`,
    icon(kind === "done" ? "check" : "alert"),
    h("span", {}, message),
  );
  const previous = [...(container?.children ?? [])];
  const kept = previous.filter(({ textContent }) => textContent !== note.textContent);
  container?.replaceChildren(...kept.slice(1 - MAX_TOASTS), note);
  // Reopening the popover raises it above any dialog.
  container?.hidePopover();
  container?.showPopover();
  setTimeout(() => note.remove(), kind === "done" ? 4000 : 12_000);
}

export function clearToasts(): void {
  document.getElementById("toasts")?.replaceChildren();
}

/** Returns a function that runs `action` once its calls have paused. */
export function debounce(action: () => unknown): () => void {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, DEBOUNCE_MS);
  };
}

/** Runs `action`, and shows its error in `box`. If `box` has left the page, it is a toast. */
export async function showErrorsIn(box: HTMLElement, action: () => unknown): Promise<void> {
  box.querySelector(":scope > .notice.failed")?.remove();
  try {
    await action();
  } catch (error) {
    if (box.isConnected) setChildren(box, notice("failed", getErrorMessage(error)));
    else reportError(error);
  }
}

export function reportError(error: unknown): void {
  const wasCancelled = error instanceof DOMException && error.name === "AbortError";
  if (!wasCancelled) toast(getErrorMessage(error), "failed");
}

type ButtonStyle = {
  kind?: "primary" | "danger" | "quiet" | "link";
  icon?: IconName;
  label?: string;
};

/** A button that ignores clicks while `action` runs, and shows its error as a toast. */
export function button(
  text: Child,
  action: () => unknown,
  style: ButtonStyle = {},
): HTMLButtonElement {
  const element = h(
    "button",
    { type: "button", className: style.kind ?? "" },
    style.icon && icon(style.icon),
    text,
  );
  if (style.label) element.title = element.ariaLabel = style.label;
  element.onclick = () => whileBusy(element, action).catch(reportError);
  return element;
}

/** Uses aria-busy, because `disabled` would remove the keyboard focus. */
export async function whileBusy(element: HTMLElement, action: () => unknown): Promise<void> {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  try {
    await action();
  } finally {
    element.ariaBusy = null;
  }
}

/** A button that opens the system's file chooser. */
export function filePicker(
  text: string,
  onFiles: (files: File[]) => unknown,
  style: ButtonStyle,
  options: Partial<Pick<HTMLInputElement, "accept" | "multiple" | "webkitdirectory">> = {},
): Child {
  const input = h("input", { type: "file", hidden: true, ...options });
  const opener = button(text, () => input.click(), style);
  input.onchange = () => {
    const files = [...(input.files ?? [])];
    input.value = "";
    if (files.length > 0) whileBusy(opener, () => onFiles(files)).catch(reportError);
  };
  return [opener, input];
}

export function field(label: string, control: HTMLElement, hint?: Child): HTMLElement {
  return h(
    "label",
    { className: "field" },
    h("span", {}, label),
    control,
    hint && h("small", {}, hint),
  );
}

/** `options` are values with their labels. */
export function select(options: [string, string][], selectedValue?: string): HTMLSelectElement {
  return h(
    "select",
    {},
    options.map(([value, label]) =>
      h("option", { value, selected: value === selectedValue }, label),
    ),
  );
}

export function heading(title: string, lead: Child, ...actions: Child[]): HTMLElement {
  return h(
    "header",
    { className: "heading" },
    div("", h("h1", { tabIndex: -1 }, title), h("p", {}, lead)),
    div("row", actions),
  );
}

export function card(title: string, lead: Child, ...content: Child[]): HTMLElement {
  return h(
    "section",
    { className: "card" },
    h("h2", {}, title),
    lead && h("p", { className: "muted" }, lead),
    content,
  );
}

export function stat(label: string, value: Child): HTMLElement {
  return div("stat", h("span", {}, label), h("strong", {}, value));
}

export function figure(picture: Child, caption: Child): HTMLElement {
  return h("figure", {}, picture, h("figcaption", {}, caption));
}

/** In a narrow card each row becomes a block, whose cells repeat the headers. */
export function table(headers: string[], rows: Child[][]): HTMLElement {
  const cell = (content: Child, column: number) => {
    const element = h("td", {}, div("", content));
    element.dataset.label = headers[column];
    return element;
  };
  return h(
    "table",
    {},
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        headers.map((text) => (text ? h("th", { scope: "col" }, text) : h("td"))),
      ),
    ),
    h(
      "tbody",
      {},
      rows.map((row) => h("tr", {}, row.map(cell))),
    ),
  );
}

export function notice(kind: "warning" | "failed", ...content: Child[]): HTMLElement {
  return h(
    "div",
    { className: `notice ${kind}`, role: kind === "failed" ? "alert" : null },
    icon("alert"),
    div("", content),
  );
}

export function empty(
  picture: IconName,
  title: string,
  advice: Child,
  ...actions: Child[]
): HTMLElement {
  return div("empty", icon(picture), h("h2", {}, title), h("p", {}, advice), div("row", actions));
}

export function loading(text: string): HTMLElement {
  return h("div", { className: "loading", role: "status" }, div("spinner"), text);
}
