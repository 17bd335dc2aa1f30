// State that the pages share while signed in.

import { call, listPages } from "./api";
import type { FileWithPath } from "./files";
import type { Box, Gallery, Role, Status } from "./messages";
import type { Photo } from "./photo";

const GALLERY_ITEM = "facespace.gallery";

/** The largest fraction of a key's rate that a live page uses. */
const MAX_POLLING_SHARE = 0.1;

export const ROLE_NAMES: Record<Role, string> = {
  ROLE_RECOGNISE: "Recognise",
  ROLE_ENROL: "Enrol",
  ROLE_ADMIN: "Admin",
};

/** Dispatches "refresh" when its data is reloaded, and "select" when the gallery changes. */
export class Session extends EventTarget {
  /** Empty for a key that may not list them. */
  galleries: Gallery[] = [];
  /** Only `selectGallery` changes it, even if the gallery is deleted. */
  selectedGallery = "default";
  falseMatchRate = 0.01;
  /** The files that were last given to Recognise, and the one that it shows. */
  files: FileWithPath[] = [];
  fileIndex = 0;
  photo?: Photo;
  /** The face of `photo` that the Why page explains. The default is the largest. */
  faceBox?: Box;
  private startedRefreshCount = 0;
  private appliedRefresh = 0;

  private constructor(public status: Status) {
    super();
  }

  static async open(): Promise<Session> {
    const session = new Session(await call("GetStatus"));
    session.galleries = await session.listGalleries();
    session.selectGalleryOrFirst(sessionStorage.getItem(GALLERY_ITEM) ?? "default");
    return session;
  }

  hasRole(role: Role): boolean {
    const order = Object.keys(ROLE_NAMES);
    return order.indexOf(this.status.role) >= order.indexOf(role);
  }

  /** Whether the key may manage keys and models, and create galleries. */
  get isServerAdmin(): boolean {
    return this.hasRole("ROLE_ADMIN") && this.status.key.allGalleries;
  }

  /** Undefined for a key that may use every gallery but list none. */
  get galleryNames(): string[] | undefined {
    if (this.hasRole("ROLE_ENROL")) return this.galleries.map(({ name }) => name);
    return this.status.key.allGalleries ? undefined : this.status.key.galleries;
  }

  isGalleryMissing(gallery: string): boolean {
    return this.galleryNames?.includes(gallery) === false;
  }

  findGallery(gallery: string): Gallery | undefined {
    return this.galleries.find(({ name }) => name === gallery);
  }

  selectGallery(gallery: string): void {
    this.selectedGallery = gallery;
    sessionStorage.setItem(GALLERY_ITEM, gallery);
    this.dispatchEvent(new Event("select"));
  }

  selectGalleryOrFirst(gallery: string): void {
    this.selectGallery((this.isGalleryMissing(gallery) && this.galleryNames?.[0]) || gallery);
  }

  /** Lengthens `intervalMs`, so that `callCount` calls in each leave most of the key's rate. */
  getPollInterval(intervalMs: number, callCount: number): number {
    const rate = this.status.key.callsPerSecond;
    return rate > 0
      ? Math.max(intervalMs, (1000 * callCount) / (MAX_POLLING_SHARE * rate))
      : intervalMs;
  }

  /** Reloads the status, and the galleries with their sizes. */
  async refresh(): Promise<void> {
    const sequence = ++this.startedRefreshCount;
    const loaded = await Promise.all([call("GetStatus"), this.listGalleries()]);
    if (sequence < this.appliedRefresh) return; // A later refresh finished first.
    this.appliedRefresh = sequence;
    [this.status, this.galleries] = loaded;
    this.dispatchEvent(new Event("refresh"));
  }

  private async listGalleries(): Promise<Gallery[]> {
    if (!this.hasRole("ROLE_ENROL")) return [];
    const galleries: Gallery[] = [];
    for await (const page of listPages("ListGalleries", { pageSize: 1000 })) {
      galleries.push(...page.galleries);
    }
    return galleries;
  }
}

/** A page and all the work that it starts belong to one gallery. */
export interface PageContext {
  readonly session: Session;
  readonly gallery: string;
  /** Aborted when the user navigates away or selects another gallery. */
  readonly signal: AbortSignal;
}

export type Page = (context: PageContext) => Node;
