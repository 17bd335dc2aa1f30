// File upload, drag and drop, and CSV download.

import { h } from "./dom";
import { ApiError } from "./errors";
import { reportError } from "./widgets";

export const IMAGE_TYPES = "image/*,.pgm,.heic";
const MAX_IMAGE_MIB = 32;

/** `path` starts with the selected or dropped directory. */
export type FileWithPath = { path: string; file: Blob };

export function withNames(files: Iterable<File>): FileWithPath[] {
  return [...files].map((file) => ({ path: file.name, file }));
}

export async function toBase64(file: Blob, maxMib = MAX_IMAGE_MIB): Promise<string> {
  if (file.size > maxMib * 2 ** 20) {
    throw new ApiError("IMAGE_TOO_LARGE", `the file is larger than ${maxMib} MiB`);
  }
  const reader = new FileReader();
  await new Promise((resolve, reject) => {
    reader.onload = resolve;
    reader.onerror = () =>
      reject(new Error("the file cannot be read: check that it has not moved"));
    reader.readAsDataURL(file);
  });
  return String(reader.result).split(",")[1] ?? "";
}

async function listFilesRecursively(entry: FileSystemEntry): Promise<FileWithPath[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((...settle) =>
      (entry as FileSystemFileEntry).file(...settle),
    );
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: FileWithPath[][] = [];
  for (;;) {
    const part = await new Promise<FileSystemEntry[]>((...settle) => reader.readEntries(...settle));
    if (part.length === 0) return found.flat();
    found.push(...(await Promise.all(part.map(listFilesRecursively))));
  }
}

/** Calls `onFiles` with the files dropped on the page, including directory contents. */
export function onDrop(signal: AbortSignal, onFiles: (files: FileWithPath[]) => unknown): void {
  const isFileDrag = (event: DragEvent) =>
    event.dataTransfer?.types.includes("Files") && !document.querySelector("dialog");
  const highlight = (on: unknown) => document.body.classList.toggle("dropping", Boolean(on));
  const getItemFiles = (item: DataTransferItem) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (entry?.isDirectory) return listFilesRecursively(entry);
    return withNames(file ? [file] : []);
  };
  addEventListener("dragover", (event) => highlight(isFileDrag(event)), { signal });
  addEventListener("dragleave", () => highlight(false), { signal });
  addEventListener(
    "drop",
    (event) => {
      highlight(false);
      if (!isFileDrag(event)) return;
      Promise.all([...(event.dataTransfer?.items ?? [])].map(getItemFiles))
        .then((found) => onFiles(found.flat()))
        .catch(reportError);
    },
    { signal },
  );
}

/** Quotes a cell. A leading apostrophe prevents formula injection in spreadsheets. */
function csvCell(text: string): string {
  return `"${(/^(\s*[=+\-@]|[\t\r])/.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;
}

export function downloadCsv(name: string, rows: string[][]): void {
  const lines = rows.map((row) => `${row.map(csvCell).join(",")}\r\n`);
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
