// Entry point: sign-in and sign-out.

import { apiEvents, poll, savedKey } from "./lib/api";
import { closeDialogs } from "./lib/dialog";
import { setChildren } from "./lib/dom";
import { getErrorMessage, isTransient } from "./lib/errors";
import { Session } from "./lib/session";
import { clearToasts } from "./lib/widgets";
import { renderReconnectPage, signInPage } from "./pages/sign-in";
import { shell } from "./shell";

const RECONNECT_INTERVAL_MS = 2000;

const root = document.getElementById("root") as HTMLElement;
let signedIn: AbortController | undefined;

function signOut(reason?: string): void {
  signedIn?.abort();
  signedIn = undefined;
  sessionStorage.clear();
  closeDialogs();
  clearToasts();
  document.title = "Sign in · facespace";
  setChildren(root, signInPage(openSession, reason));
}

async function openSession(): Promise<void> {
  const key = savedKey.get();
  const session = await Session.open();
  if (key !== savedKey.get()) return; // The user signed out meanwhile.
  signedIn?.abort();
  signedIn = new AbortController();
  setChildren(
    root,
    shell(session, signedIn.signal, () => signOut()),
  );
}

/** Opens the session of the saved key. While the server is down, it keeps the key and retries. */
function resumeSession(): void {
  signedIn = new AbortController();
  const page = renderReconnectPage(() => signOut());
  setChildren(root, page.element);
  void poll({
    signal: signedIn.signal,
    intervalMs: RECONNECT_INTERVAL_MS,
    step: openSession,
    onError: (error) =>
      isTransient(error) ? page.showError(error) : signOut(getErrorMessage(error)),
  });
}

apiEvents.addEventListener("key-refused", () => {
  if (signedIn) signOut("The server no longer takes that key. Sign in with another.");
});

// By default the browser navigates to a dropped file.
for (const type of ["dragover", "drop"] as const) {
  addEventListener(type, (event) => {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
  });
}

if (savedKey.get()) {
  resumeSession();
} else {
  signOut();
}
