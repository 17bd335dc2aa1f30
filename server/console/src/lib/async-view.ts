// Page regions whose content loads asynchronously.

import { type Child, div, h, setChildren } from "./dom";
import { getErrorMessage, isTransient } from "./errors";
import { button, loading, notice } from "./widgets";

/** Marks an item, so that keepFocus finds its replacement. */
export function setFocusKey(element: HTMLElement, key: string): HTMLElement {
  element.dataset.focusKey = key;
  if (element.tabIndex < 0) element.tabIndex = -1;
  return element;
}

/** Runs `update`. A focus in `container` stays on its element, or else its item or `container`. */
export function keepFocus(container: HTMLElement, update: () => unknown): void {
  const focused = document.activeElement;
  const hadFocus = focused instanceof HTMLElement && container.contains(focused);
  const key = focused?.closest<HTMLElement>("[data-focus-key]")?.dataset.focusKey;
  update();
  if (!hadFocus) return;
  const items = container.querySelectorAll<HTMLElement>("[data-focus-key]");
  const item = [...items].find(({ dataset }) => dataset.focusKey === key);
  (focused.isConnected ? focused : (item ?? container)).focus({ preventScroll: true });
}

/** Only the latest load is shown. */
export class AsyncView {
  readonly element = h("div", { className: "slot", tabIndex: -1 });
  private latest?: AbortController;

  /** The current content stays visible, dimmed, until the new content has loaded. */
  async load(loadingText: string, content: (signal: AbortSignal) => Promise<Child>): Promise<void> {
    const signal = this.cancel();
    if (!this.element.hasChildNodes()) setChildren(this.element, loading(loadingText));
    this.element.ariaBusy = "true";
    const shown = await content(signal).catch((error: unknown) =>
      notice(
        "failed",
        h("p", {}, getErrorMessage(error)),
        isTransient(error) && button("Try again", () => this.load(loadingText, content)),
      ),
    );
    if (!signal.aborted) this.show(shown);
  }

  show(...content: Child[]): void {
    this.latest = undefined;
    this.element.ariaBusy = null;
    keepFocus(this.element, () => setChildren(this.element, content));
  }

  /** Aborts the pending load, and returns the signal for the next one. */
  cancel(): AbortSignal {
    this.latest?.abort();
    this.latest = new AbortController();
    return this.latest.signal;
  }
}

export function loadAsync(
  loadingText: string,
  content: (signal: AbortSignal) => Promise<Child>,
): HTMLElement {
  const slot = new AsyncView();
  void slot.load(loadingText, content);
  return slot.element;
}

export type ListPage = { content: Child; isEmpty: boolean; nextPageToken: string };

/** One page of a list, with Previous and Next buttons. */
export class PagedView {
  private readonly view = new AsyncView();
  readonly element = this.view.element;
  /** The token of each page up to the one shown. */
  private tokens = [""];

  constructor(
    private readonly loadingText: string,
    private readonly loadPage: (pageToken: string, signal: AbortSignal) => Promise<ListPage>,
  ) {}

  showFirstPage(): Promise<void> {
    return this.showPage([""]);
  }

  reload(): Promise<void> {
    return this.showPage(this.tokens);
  }

  private showPage(tokens: string[]): Promise<void> {
    this.tokens = tokens;
    return this.view.load(this.loadingText, (signal) => this.renderPage(signal));
  }

  private async renderPage(signal: AbortSignal): Promise<Child> {
    const { tokens } = this;
    const { content, isEmpty, nextPageToken } = await this.loadPage(tokens.at(-1) ?? "", signal);
    if (isEmpty && tokens.length > 1) {
      tokens.pop();
      return this.renderPage(signal);
    }
    const pager = div(
      "row centre",
      this.createPageButton("Previous", tokens.length > 1 && tokens.slice(0, -1)),
      `Page ${tokens.length}`,
      this.createPageButton("Next", nextPageToken !== "" && [...tokens, nextPageToken]),
    );
    return [content, (tokens.length > 1 || nextPageToken) && pager];
  }

  private createPageButton(text: string, tokens: string[] | false): HTMLElement {
    const element = button(text, async () => {
      if (tokens) await this.showPage(tokens);
      this.element.scrollIntoView();
      this.element.focus({ preventScroll: true });
    });
    element.disabled = !tokens;
    return setFocusKey(element, text);
  }
}
