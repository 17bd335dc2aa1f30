// Enrolment of many files, with progress and a report.

import { openDialog, showFormDialog } from "../lib/dialog";
import { type Child, div, h, isolateText, setChildren } from "../lib/dom";
import { enrolFace } from "../lib/enrol";
import { ApiError, formatSentence, getErrorMessage } from "../lib/errors";
import { downloadCsv, type FileWithPath, toBase64 } from "../lib/files";
import { count, people } from "../lib/format";
import {
  chooseNaming,
  findSharedNames,
  getSkipReason,
  getSubjectName,
  listLevels,
  listSubjectNames,
  type Naming,
} from "../lib/paths";
import { button, field, notice, select, stat, toast } from "../lib/widgets";

const MAX_CONCURRENT_UPLOADS = 3;
const MAX_LISTED_FILES = 200;
const MAX_LISTED_NAMES = 4;

/** Errors specific to one file. Any other error stops the remaining uploads. */
const FILE_ERROR_PATTERN =
  /^(IMAGE_|NO_FACE|SEVERAL_FACES|NOT_A_FACE|INVALID_REQUEST|LIMIT_EXCEEDED)/;

interface Plan {
  gallery: string;
  /** Empty to skip the file. */
  getSubject(path: string): string;
  /** As in Enrolment. */
  exists: boolean;
  /** A FaceChoice. */
  face?: string;
}

type FileNote = [path: string, message: string];

function formatNameList(names: string[]): Child {
  return [
    names.slice(0, MAX_LISTED_NAMES).map((name, index) => [index > 0 && ", ", isolateText(name)]),
    names.length > MAX_LISTED_NAMES && " and others",
  ];
}

async function askForPlan(gallery: string, files: FileWithPath[]): Promise<Plan | undefined> {
  const paths = files.map(({ path }) => path).filter((path) => !getSkipReason(path));
  const levelOptions = listLevels(paths).map((level): [string, string] => [
    `${level}`,
    `Folder level ${level + 1}, such as ${listSubjectNames(paths, level)[0] ?? ""}`,
  ]);
  const naming = select([...levelOptions, ["file", "Its file name"]], `${chooseNaming(paths)}`);
  const getNaming = (): Naming => (naming.value === "file" ? "file" : Number(naming.value));
  const face = select([
    ["FACE_CHOICE_UNSPECIFIED", "Skip the photo"],
    ["FACE_CHOICE_LARGEST", "Take the largest"],
    ["FACE_CHOICE_CENTRAL", "Take the most central"],
  ]);
  const [preview, warningBox] = [h("span"), div("")];
  const showNames = () => {
    const names = listSubjectNames(paths, getNaming());
    const shared = findSharedNames(paths, getNaming());
    setChildren(preview, `${people(names.length)}: `, formatNameList(names));
    setChildren(
      warningBox,
      shared.length > 0 &&
        notice(
          "warning",
          "Photos from different folders would become one person: ",
          formatNameList(shared),
          ".",
        ),
    );
  };
  naming.onchange = showNames;
  showNames();
  const confirmed = await showFormDialog({
    title: `Enrol ${count(files.length, "file")}`,
    content: [
      field("Name each photo's person after", naming, preview),
      warningBox,
      field("If a photo has several faces", face),
    ],
    submitLabel: "Enrol",
    action: () => {},
  });
  if (!confirmed) return undefined;
  const getSubject = (path: string) => getSubjectName(path, getNaming());
  return { gallery, getSubject, exists: false, face: face.value };
}

class EnrolmentReport {
  enrolledCount = 0;
  repeatedCount = 0;
  readonly skipped: FileNote[] = [];
  readonly warned: FileNote[] = [];
  readonly totals = div("stats");
  readonly list = h("ul", { className: "entries skips", tabIndex: 0, ariaLabel: "Files to check" });

  get doneCount(): number {
    return this.enrolledCount + this.repeatedCount + this.skipped.length;
  }

  addNote(kind: "skipped" | "warned", path: string, message: string): void {
    if (this[kind].push([path, message]) > MAX_LISTED_FILES) return;
    const badge =
      kind === "skipped"
        ? h("span", { className: "badge not-face" }, "Skipped")
        : h("span", { className: "badge warning" }, "Warning");
    this.list.append(h("li", {}, div("grow", isolateText(path), h("small", {}, message)), badge));
  }

  showTotals(): void {
    setChildren(
      this.totals,
      stat("Enrolled", `${this.enrolledCount}`),
      stat("Already there", `${this.repeatedCount}`),
      stat("Warnings", `${this.warned.length}`),
      stat("Skipped", `${this.skipped.length}`),
    );
  }

  describeFinish(): string {
    const problems = [
      this.warned.length > 0 && `${count(this.warned.length, "photo")} enrolled with a warning`,
      this.skipped.length > 0 && `${count(this.skipped.length, "file")} skipped`,
    ].filter(Boolean);
    return problems.length > 0 ? `Finished, with ${problems.join(" and ")}.` : "Finished.";
  }

  createDownloadButtons(): Child {
    const create = (text: string, file: string, header: string, notes: FileNote[]) =>
      notes.length > 0 &&
      button(text, () => downloadCsv(file, [["File", header], ...notes]), { icon: "download" });
    return [
      create("Download all warnings", "warnings.csv", "Warning", this.warned),
      create("Download all skipped", "skipped.csv", "Reason", this.skipped),
    ];
  }
}

/** Throws an error that is not specific to the file. */
async function enrolFile(
  { path, file }: FileWithPath,
  { gallery, getSubject, exists, face }: Plan,
  report: EnrolmentReport,
): Promise<void> {
  const subject = getSubject(path);
  const skipReason = getSkipReason(path) ?? (!subject && "It is not in a person's folder.");
  if (skipReason) return report.addNote("skipped", path, skipReason);
  try {
    const input = { image: await toBase64(file), face };
    const { duplicate, warnings } = await enrolFace({
      gallery,
      subject,
      exists,
      input,
      source: path,
    });
    report[duplicate ? "repeatedCount" : "enrolledCount"]++;
    const messages = warnings.map(({ message }) => formatSentence(message));
    if (messages.length > 0) report.addNote("warned", path, messages.join(" "));
  } catch (error) {
    if (error instanceof ApiError && !FILE_ERROR_PATTERN.test(error.reason)) throw error;
    report.addNote("skipped", path, getErrorMessage(error));
  }
}

/** Resolves when the user closes the report. Closing it early starts no further upload. */
export async function runEnrolment(files: FileWithPath[], plan: Plan): Promise<void> {
  const report = new EnrolmentReport();
  const progress = h("progress", { max: files.length, value: 0, ariaLabel: "Files done" });
  const state = h(
    "p",
    { role: "status" },
    `Enrolling ${count(files.length, "file")}. Closing this stops it.`,
  );
  const stop = new AbortController();
  const buttons = div(
    "row end",
    button("Stop", () => stop.abort()),
  );
  report.showTotals();
  const dialog = openDialog(
    "Enrolment",
    div("stack", state, progress, report.totals, report.list, buttons),
    "wide",
  );
  buttons.querySelector("button")?.focus();

  let failure: unknown;
  const pending = files.values();
  const uploadFiles = async () => {
    for (const file of pending) {
      if (stop.signal.aborted || dialog.signal.aborted || failure) return;
      await enrolFile(file, plan, report).catch((error: unknown) => {
        failure = error;
      });
      progress.value = report.doneCount;
      report.showTotals();
    }
  };
  await Promise.all(Array.from({ length: MAX_CONCURRENT_UPLOADS }, uploadFiles));

  const isComplete = report.doneCount === files.length;
  const outcome = isComplete
    ? report.describeFinish()
    : `Stopped after ${report.doneCount} of ${count(files.length, "file")}. Enrol the same files again to go on; none is stored twice.`;
  if (dialog.signal.aborted) {
    return toast(
      [failure ? `${getErrorMessage(failure)} ` : "", outcome],
      isComplete ? "done" : "failed",
    );
  }
  setChildren(state, outcome);
  if (failure) state.after(notice("failed", getErrorMessage(failure)));
  const done = button("Done", dialog.close, { kind: "primary" });
  setChildren(buttons, report.createDownloadButtons(), done);
  done.focus();
  await dialog.closed;
}

/** Asks how the paths of `files` name their people, and enrols them. */
export async function enrolFiles(gallery: string, files: FileWithPath[]): Promise<void> {
  if (files.length === 0) throw new Error("there are no files in that folder");
  files.sort((a, b) => a.path.localeCompare(b.path, undefined, { numeric: true }));
  const plan = await askForPlan(gallery, files);
  if (plan) await runEnrolment(files, plan);
}
