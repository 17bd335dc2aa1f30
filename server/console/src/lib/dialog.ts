// Modal dialogs.

import { type Child, div, h, setChildren } from "./dom";
import { button, showErrorsIn, whileBusy } from "./widgets";

export interface Dialog {
  close(): void;
  /** Aborted when the dialog closes. */
  signal: AbortSignal;
  closed: Promise<void>;
}

let dialogCount = 0;

export function closeDialogs(): void {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

export function openDialog(title: Child, content: Child, className = ""): Dialog {
  const id = `dialog-${++dialogCount}`;
  const element = h("dialog", { className });
  const close = () => element.close();
  element.setAttribute("aria-labelledby", id);
  // The content precedes the close button, so that it receives the initial focus.
  setChildren(
    element,
    h("h2", { id }, title),
    content,
    div("cross", button("", close, { kind: "quiet", icon: "close", label: "Close" })),
  );
  const lifetime = new AbortController();
  const closed = new Promise<void>((resolve) => {
    element.onclose = () => {
      element.remove();
      lifetime.abort();
      resolve();
    };
  });
  document.body.append(element);
  element.showModal();
  return { close, signal: lifetime.signal, closed };
}

interface FormDialogOptions {
  title: Child;
  content: Child;
  submitLabel: string;
  destructive?: boolean;
  /** The form cannot be submitted until this resolves. */
  ready?: Promise<unknown>;
  /** If it throws, the dialog stays open and shows the error. If it was closed, a toast does. */
  action: () => unknown;
}

/** Shows a form dialog. Resolves to true if the action succeeded. */
export async function showFormDialog({
  title,
  content,
  submitLabel,
  destructive,
  ready,
  action,
}: FormDialogOptions): Promise<boolean> {
  const errorBox = div("");
  const submit = h(
    "button",
    { type: "submit", className: destructive ? "danger solid" : "primary" },
    submitLabel,
  );
  submit.disabled = ready !== undefined;
  void ready?.then(() => {
    submit.disabled = false;
  });
  const cancel = button("Cancel", () => dialog.close());
  const form = h("form", { className: "stack" }, content, errorBox, div("row end", cancel, submit));
  const dialog = openDialog(title, form);
  let done = false;
  let running: Promise<unknown> = Promise.resolve();
  const runAction = async () => {
    await action();
    done = true;
    dialog.close();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    if (submit.ariaBusy) return;
    cancel.disabled = true; // The server cannot cancel the request.
    running = whileBusy(submit, () => showErrorsIn(errorBox, runAction)).finally(() => {
      cancel.disabled = false;
    });
  };
  await dialog.closed;
  await running;
  return done;
}

/** Asks for confirmation before the destructive `action`. */
export function confirmDestructive(
  submitLabel: string,
  what: Child,
  consequence: Child,
  action: () => unknown,
  warning?: Child,
): Promise<boolean> {
  return showFormDialog({
    title: [submitLabel, " ", what, "?"],
    content: [h("p", {}, consequence, " This cannot be undone."), warning],
    submitLabel,
    destructive: true,
    action,
  });
}
