// Sign-in page.

import { savedKey } from "../lib/api";
import { div, h, setChildren } from "../lib/dom";
import { getErrorMessage } from "../lib/errors";
import { icon } from "../lib/icons";
import { button, field, filePicker, loading, notice, whileBusy } from "../lib/widgets";

const MAX_KEY_FILE_BYTES = 4096;

/** `openSession` tries the key that has been saved. */
export function signInPage(openSession: () => Promise<void>, reason?: string): HTMLElement {
  const key = h("input", { type: "password", required: true, autocomplete: "off" });
  const errorBox = div("", reason && notice("failed", reason));
  const submit = h("button", { type: "submit", className: "primary" }, "Sign in");
  const tryKey = async (text: string) => {
    try {
      if (!/^[ -~]+$/.test(text))
        throw new Error("that is not a key: a key is one line of plain letters and digits");
      savedKey.set(text);
      await openSession();
    } catch (error) {
      savedKey.clear();
      setChildren(errorBox, notice("failed", getErrorMessage(error)));
    }
  };
  const tryFile = async ([file]: File[]) =>
    tryKey((await file?.slice(0, MAX_KEY_FILE_BYTES).text())?.trim() ?? "");
  const form = h(
    "form",
    { className: "card stack" },
    div("brand", icon("face"), "facespace"),
    h("h1", {}, "Sign in"),
    field("API key", key),
    errorBox,
    submit,
    filePicker("Use a key file", tryFile, { icon: "key" }),
    h(
      "p",
      { className: "muted" },
      "The server printed where its admin key is when it started. With the default data folder, this shows it:",
    ),
    h("code", {}, "cat ~/.local/share/facespace/admin.key"),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    void whileBusy(submit, () => tryKey(key.value.trim()));
  };
  requestAnimationFrame(() => key.focus());
  return h("main", { className: "sign-in" }, form);
}

/** Stands in for the console while the session of a saved key is being opened. */
export function renderReconnectPage(signOut: () => void) {
  const content = div("stack", loading("Connecting"));
  const errorBox = div("");
  const card = div(
    "card stack",
    div("brand", icon("face"), "facespace"),
    h("h1", {}, "Reconnecting"),
    errorBox,
    button("Sign out", signOut),
  );
  const showError = (error: unknown) => {
    setChildren(errorBox, notice("failed", getErrorMessage(error), " This page keeps trying."));
    if (!card.isConnected) setChildren(content, card);
  };
  return { element: h("main", { className: "sign-in" }, content), showError };
}
