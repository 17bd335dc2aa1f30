// Navigation frame and hash-based routing.

import { apiEvents, call, poll } from "./lib/api";
import { closeDialogs } from "./lib/dialog";
import { div, h, setChildren } from "./lib/dom";
import { type IconName, icon } from "./lib/icons";
import { type Page, ROLE_NAMES, type Session } from "./lib/session";
import { button, debounce, notice, reportError } from "./lib/widgets";
import { camerasPage } from "./pages/cameras";
import { eventsPage } from "./pages/events";
import { galleryChooser, missingGalleryPage } from "./pages/galleries";
import { inboxPage } from "./pages/inbox";
import { keysPage } from "./pages/keys";
import { modelPage } from "./pages/model";
import { peoplePage } from "./pages/people";
import { recognisePage } from "./pages/recognise";
import { reviewPage } from "./pages/review";
import { statusPage } from "./pages/status";
import { whyPage } from "./pages/why";

const HEARTBEAT_INTERVAL_MS = 2000;

/** A route without an icon has no navigation link. URLs never contain names or keys. */
interface Route {
  hash: string;
  title: string;
  page: Page;
  access: "recognise" | "enrol" | "server-admin";
  icon?: IconName;
  /** The page shows the server, not a gallery. */
  isGlobal?: boolean;
}

const HOME: Route = {
  hash: "#recognise",
  title: "Recognise",
  page: recognisePage,
  access: "recognise",
  icon: "face",
};
// biome-ignore format: one row for each route.
const ROUTES: Route[] = [
  HOME,
  { hash: "#people", title: "People", page: peoplePage, access: "enrol", icon: "people" },
  { hash: "#people/review", title: "Check for mistakes", page: reviewPage, access: "enrol" },
  { hash: "#events", title: "Events", page: eventsPage, access: "enrol", icon: "clock" },
  { hash: "#events/cameras", title: "Cameras", page: camerasPage, access: "enrol" },
  { hash: "#inbox", title: "Inbox", page: inboxPage, access: "enrol", icon: "inbox" },
  { hash: "#why", title: "Why", page: whyPage, access: "enrol", icon: "why" },
  { hash: "#model", title: "Model", page: modelPage, access: "enrol", icon: "model", isGlobal: true },
  { hash: "#status", title: "Status", page: statusPage, access: "recognise", icon: "status", isGlobal: true },
  { hash: "#keys", title: "Keys", page: keysPage, access: "server-admin", icon: "key", isGlobal: true },
];

/**
 * Polls the server, so that an idle tab notices a revoked key. The returned element warns while the
 * server does not answer. GetActivity does not count against the key's rate.
 */
function createConnectionBanner(signal: AbortSignal): HTMLElement {
  const banner = div("banner");
  const warning = notice(
    "failed",
    "The server is not answering, so this page may be out of date. Reconnecting…",
  );
  void poll({
    signal,
    intervalMs: HEARTBEAT_INTERVAL_MS,
    step: () => call("GetActivity", {}, signal).then(() => warning.remove()),
    onError: () => warning.isConnected || banner.append(warning),
  });
  return banner;
}

/** Renders the page for the URL's hash, until `signal` aborts. */
export function shell(session: Session, signal: AbortSignal, signOut: () => void): HTMLElement {
  const isAllowed = {
    recognise: true,
    enrol: session.hasRole("ROLE_ENROL"),
    "server-admin": session.isServerAdmin,
  };
  const routes = ROUTES.filter(({ access }) => isAllowed[access]);
  const links = routes.flatMap((route) =>
    route.icon ? [h("a", { href: route.hash }, icon(route.icon), route.title)] : [],
  );
  const content = div("");
  const modelTitle = h("small", { className: "model-title" });
  const findRoute = () => routes.find(({ hash }) => hash === location.hash) ?? HOME;
  const findPage = () => {
    const { page, isGlobal } = findRoute();
    return !isGlobal && session.isGalleryMissing(session.selectedGallery)
      ? missingGalleryPage
      : page;
  };

  let pageLifetime = new AbortController();
  let shownPage: Page;
  const show = () => {
    pageLifetime.abort();
    pageLifetime = new AbortController();
    closeDialogs();
    const route = findRoute();
    for (const link of links) link.ariaCurrent = route.hash.startsWith(link.hash) ? "page" : null;
    document.title = `${route.title} · facespace`;
    shownPage = findPage();
    const gallery = session.selectedGallery;
    setChildren(content, shownPage({ session, gallery, signal: pageLifetime.signal }));
  };
  const showAndRefresh = () => {
    show();
    // The banner and the page's own requests report a failure.
    session.refresh().catch(() => {});
  };
  const onNavigate = () => {
    showAndRefresh();
    scrollTo(0, 0);
    content.querySelector("h1")?.focus({ preventScroll: true });
  };
  const onRefresh = () => {
    setChildren(modelTitle, `Model: ${session.status.model.title}`);
    if (findPage() !== shownPage) show();
  };
  // Many requests of a page fail together, and one refresh serves them all.
  const onGalleryRefused = debounce(() => session.refresh().catch(reportError));
  addEventListener("hashchange", onNavigate, { signal });
  session.addEventListener("select", showAndRefresh, { signal });
  session.addEventListener("refresh", onRefresh, { signal });
  apiEvents.addEventListener("gallery-refused", onGalleryRefused, { signal });
  signal.addEventListener("abort", () => pageLifetime.abort());
  onRefresh();

  const leave = button(h("span", {}, "Sign out"), signOut, {
    kind: "quiet",
    icon: "leave",
    label: "Sign out",
  });
  const side = h(
    "header",
    { className: "side" },
    div("brand", icon("face"), "facespace"),
    galleryChooser(session),
    h("nav", { ariaLabel: "Pages" }, links),
    modelTitle,
    div("account", h("small", {}, `${ROLE_NAMES[session.status.role]} key`), leave),
  );
  return div("shell", side, h("main", {}, createConnectionBanner(signal), content));
}
