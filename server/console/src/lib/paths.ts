// Derives people's names from the paths of dropped files. A path's directory levels count from 0.

/** In lower case. GetSkipReason in core/train/dataset has the same list for the command. */
const SYSTEM_NAMES = new Set([
  "#recycle",
  "#snapshot",
  "$recycle.bin",
  "@eadir",
  "@recently-snapshot",
  "@recycle",
  "@sharebin",
  "@synoresource",
  "@tmp",
  "__macosx",
  "desktop.ini",
  "ehthumbs.db",
  "icon\r",
  "lost+found",
  "network trash folder",
  "recycler",
  "system volume information",
  "temporary items",
  "thumbs.db",
]);

const DATE_PATTERN = /^(19|20)\d\d($|[-_. ])/;

/** A directory level, or the file's own name. */
export type Naming = number | "file";

export function getSkipReason(path: string): string | undefined {
  const parts = path.split("/");
  if (parts.some((part) => SYSTEM_NAMES.has(part.toLowerCase()))) {
    return "It is a system file, or in a system folder.";
  }
  // The user chose the outermost directory, even if it is hidden.
  const inner = parts.length > 1 ? parts.slice(1) : parts;
  return inner.some((part) => part.startsWith(".")) ? "It is a hidden file." : undefined;
}

/** Empty if `path` has no directory at that level. */
export function getSubjectName(path: string, naming: Naming): string {
  const parts = path.split("/");
  const stem = parts.pop()?.replace(/\.[^.]*$/, "");
  return ((naming === "file" ? stem : parts[naming]) ?? "").trim().normalize();
}

export function listSubjectNames(paths: string[], naming: Naming): string[] {
  return [...new Set(paths.map((path) => getSubjectName(path, naming)))].filter(Boolean);
}

export function listLevels(paths: string[]): number[] {
  const length = paths.reduce((depth, path) => Math.max(depth, path.split("/").length - 1), 0);
  return Array.from({ length }, (_, level) => level);
}

/** The outermost level that has several names, or else the innermost. Dates name nobody. */
export function chooseNaming(paths: string[]): Naming {
  const levels = listLevels(paths).filter((level) =>
    listSubjectNames(paths, level).some((name) => !DATE_PATTERN.test(name)),
  );
  return (
    levels.find((level) => listSubjectNames(paths, level).length > 1) ?? levels.at(-1) ?? "file"
  );
}

/** Returns the names that `naming` gives to files in more than one parent directory. */
export function findSharedNames(paths: string[], naming: Naming): string[] {
  const firstParents = new Map<string, string>();
  const shared = new Set<string>();
  for (const path of paths) {
    const name = getSubjectName(path, naming);
    const parent = path
      .split("/")
      .slice(0, naming === "file" ? -1 : naming)
      .join("/");
    if (!firstParents.has(name)) firstParents.set(name, parent);
    if (name && firstParents.get(name) !== parent) shared.add(name);
  }
  return [...shared];
}
