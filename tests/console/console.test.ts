// The console in Chromium, against a real server.

import assert from "node:assert/strict";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import type { Page } from "playwright-core";
import {
  chooseFiles,
  clickButton,
  confirmDialog,
  dialog,
  dropFile,
  expectText,
  navigateTo,
  openPerson,
  signIn,
} from "./browser.ts";
import { browser, openConsole, openNewGallery, writeGroupPhoto } from "./fixture.ts";
import { faceInput, facePath, Server, scratch, train } from "./server.ts";

const server = await Server.start("--model", train("fisherfaces"));
after(() => server.stop());

function consoleTest(name: string, gallery: string, steps: (page: Page) => Promise<void>): void {
  test(name, async (t) => steps(await openNewGallery(t, server, gallery)));
}

async function download(page: Page, button: string): Promise<string> {
  const [file] = await Promise.all([page.waitForEvent("download"), clickButton(page, button)]);
  return readFileSync(await file.path(), "utf8");
}

consoleTest(
  "a newcomer enrols, recognises, asks why, renames and deletes",
  "first",
  async (page) => {
    await chooseFiles(page, "Choose a photo", facePath(1, 1));
    await expectText(page, "This gallery is empty");
    await page.getByLabel("Name").fill("Ada");
    await page.keyboard.press("Enter");
    await expectText(page.locator(".box.match"), "Ada");
    await server.enrolOthers("first");
    await chooseFiles(page, "Choose a photo", facePath(2, 1));
    await expectText(page.locator(".box.unknown"), "Unknown");
    await chooseFiles(page, "Choose a photo", facePath(1, 2));
    await expectText(page.locator(".box.match"), "Ada");

    await clickButton(page, "Why?");
    await expectText(page, /The nearest person is Ada. The score of .* reaches the threshold/);
    await expectText(page, /higher than \d+ of 28 strangers/);
    const rebuilt = () =>
      page.getByAltText("The reconstruction", { exact: true }).getAttribute("src");
    const whole = await rebuilt();
    await page.getByRole("slider").press("Home");
    await expectText(page.locator("figcaption"), "The mean face");
    assert.notEqual(await rebuilt(), whole);

    await navigateTo(page, "People");
    await openPerson(page, "Ada");
    await clickButton(page, "Rename");
    await dialog(page).getByLabel("Name").fill("Other 4");
    await clickButton(dialog(page), "Rename");
    await expectText(dialog(page), "already exists");
    await dialog(page).getByLabel("Name").fill("Grace");
    await confirmDialog(page, "Rename");
    await expectText(dialog(page), "Grace");
    await clickButton(page, "Delete");
    await expectText(page, "Delete Grace?");
    await confirmDialog(page, "Cancel");
    assert.ok((await server.subjects("first")).includes("Grace"));
    await clickButton(page, "Delete");
    await expectText(page, "Delete Grace?");
    await confirmDialog(page, "Delete");
    await expectText(page, "9 people and 27 faces");
    assert.doesNotMatch((await server.subjects("first")).join(), /Grace|Ada/);
  },
);

consoleTest(
  "photos come by drop, paste and camera, and in formats that browsers lack",
  "default",
  async (page) => {
    const dispatchFile = (how: "drop" | "paste", base64: string) =>
      page.evaluate(
        ([how, base64]) => {
          const transfer = new DataTransfer();
          transfer.items.add(
            new File([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))], "photo"),
          );
          dispatchEvent(
            how === "drop"
              ? new DragEvent(how, { dataTransfer: transfer })
              : new ClipboardEvent(how, { clipboardData: transfer }),
          );
        },
        [how, base64] as const,
      );
    await dispatchFile("drop", faceInput(1, 1).image);
    await expectText(page, "Someone unknown");
    await dispatchFile("paste", btoa("some text"));
    await expectText(page.getByRole("alert"), "not in a known image format");
    await dispatchFile("paste", btoa(`P5 30 40 255 ${"A".repeat(30 * 40)}`));
    await expectText(page.locator(".box"), "Not a face");
    assert.equal(
      await page
        .getByAltText("Your photo")
        .evaluate((image: HTMLImageElement) => image.naturalHeight),
      40,
    );

    await clickButton(page, "Use the camera");
    await page.locator("video + .boxes .box").waitFor();
    const stream = await page
      .locator("video")
      .evaluateHandle((video: HTMLVideoElement) => video.srcObject as MediaStream);
    await clickButton(page, "Take a photo");
    await expectText(page, "No face here");
    assert.equal(await stream.evaluate(({ active }) => active), false);
  },
);

consoleTest(
  "a folder is enrolled, and its mistakes are found and mended",
  "folder",
  async (page) => {
    const directory = join(scratch, "staff");
    const writePhotos = (name: string, person: number, takes: number[]) => {
      for (const take of takes)
        cpSync(facePath(person, take), join(directory, name, `${person}-${take}.png`));
    };
    writePhotos("Ann", 1, [1, 2, 3]);
    writePhotos("Anne", 1, [4, 5, 6]);
    writePhotos("Bob", 2, [1, 2, 3, 4]);
    writePhotos("Bob", 4, [5]);
    writeFileSync(join(directory, "Bob", "notes.txt"), "no picture");
    await server.enrolOthers("folder");
    await navigateTo(page, "People");
    await dropFile(page, directory);
    await expectText(dialog(page), "3 people: Ann, Anne, Bob");
    await confirmDialog(page, "Enrol");
    await expectText(page, /Finished, with .*1 file skipped./);
    assert.match(
      await download(page, "Download all skipped"),
      /\n"staff\/Bob\/notes.txt","The file is not in a known/,
    );
    await confirmDialog(page, "Done");
    await expectText(page, "12 people and 38 faces");

    await navigateTo(page, "Check for mistakes");
    await clickButton(page, "Merge as Ann");
    await confirmDialog(page, "Merge");
    await expectText(page, "It looks more like Other 4.");
    await clickButton(page, "Delete this face");
    await confirmDialog(page, "Delete");
    await expectText(page, "Nothing looks wrong");
    const faces = async (subject: string) =>
      (await server.call("GetSubject", { gallery: "folder", subject })).faceCount;
    assert.deepEqual([await faces("Ann"), await faces("Bob")], [6, 4]);
  },
);

consoleTest(
  "people are paged and searched, and galleries made and deleted",
  "crowd",
  async (page) => {
    await server.enrolCrowd(100);
    await navigateTo(page, "People");
    await clickButton(page, "Next");
    await expectText(page, "Person 49");
    await clickButton(page, "Previous");
    await expectText(page, "Person 48");
    await page.getByRole("searchbox").fill("SÖN 100");
    await expectText(page, "Person 100");
    assert.equal(await page.locator(".people li").count(), 1);
    await clickButton(page, "Delete gallery");
    await expectText(dialog(page), "Its 100 people and 100 faces are erased.");
    await confirmDialog(page, "Delete");
    await clickButton(page, "New gallery");
    await dialog(page).getByLabel("Name").fill("Visitors");
    await confirmDialog(page, "Create");
    await expectText(page, "0 people and 0 faces in Visitors");
    assert.doesNotMatch(JSON.stringify(await server.call("ListGalleries")), /crowd/);
  },
);

test("the stock model marks each face of a group, and enrols the one that is named", async (t) => {
  const stock = await Server.start("--model", "stock");
  t.after(() => stock.stop());
  const page = await openConsole(t, stock);
  await chooseFiles(page, "Choose a photo", await writeGroupPhoto(2));
  await page.getByLabel("Name").nth(1).fill("Second");
  await page.keyboard.press("Enter");
  await expectText(page.locator(".box.match"), "2 · Second");
  assert.equal(await page.locator(".box").count(), 2);
  await clickButton(page.locator(".face").nth(1), "Why?");
  await expectText(page, /The nearest person is Second. The score of (1.000|0.99)/);
});

const HOSTILE = `=1+1"'><img src=x id=planted onerror=alert(1)>`;

consoleTest(
  "hostile text stays text on every page and in every download",
  HOSTILE,
  async (page) => {
    const expectEscaped = async (within = page.locator("main")) => {
      await expectText(within, HOSTILE);
      assert.equal(await page.locator("#planted").count(), 0);
    };
    await server.enrolOthers(HOSTILE);
    await server.enrol(HOSTILE, HOSTILE, 1, [1, 2, 3]);
    await server.call("CreateKey", { name: HOSTILE, role: "ROLE_ENROL", galleries: [HOSTILE] });
    await chooseFiles(page, "Choose a photo", facePath(1, 1));
    await expectEscaped(page.locator(".box"));
    await expectEscaped(page.locator(".candidates"));
    await navigateTo(page, "Why");
    await expectEscaped();
    await navigateTo(page, "Keys");
    await expectEscaped();
    await navigateTo(page, "People");
    await expectEscaped(page.locator(".people"));
    await openPerson(page, HOSTILE);
    await clickButton(page, "Add a field");
    await dialog(page).getByLabel("Field").fill("__proto__");
    await dialog(page).getByLabel("Value").fill(HOSTILE);
    await confirmDialog(page, "Save");
    await expectEscaped(dialog(page).locator(".entries"));
    await page.keyboard.press("Escape");

    const directory = join(scratch, `@${HOSTILE}`);
    cpSync(facePath(1, 4), join(directory, "4.png"));
    cpSync(facePath(1, 5), join(directory, "5.png"));
    writeFileSync(join(directory, "empty.png"), "");
    await chooseFiles(page, "Enrol a folder", directory);
    await expectEscaped(dialog(page));
    await confirmDialog(page, "Enrol");
    await expectEscaped(page.locator(".skips"));
    const cell = HOSTILE.replaceAll('"', '""');
    assert.ok((await download(page, "Download all skipped")).includes(`\n"'@${cell}/empty.png",`));
    await confirmDialog(page, "Done");
    const list = await download(page, "Download the list");
    assert.ok(
      list.includes(`\n"'${cell}","3",`) &&
        list.includes(`\n"'@${cell}","2",`) &&
        list.includes("__proto__"),
    );
    await navigateTo(page, "Check for mistakes");
    await expectEscaped(page.locator(".findings"));
  },
);

consoleTest("a new key signs in with less, until it is revoked", "default", async (page) => {
  await navigateTo(page, "Keys");
  await clickButton(page, "New key");
  await page.getByLabel("What it is for").fill("Front door");
  await confirmDialog(page, "Create");
  const key = await page
    .getByRole("dialog", { name: "Your new key" })
    .getByRole("textbox")
    .inputValue();
  await confirmDialog(page, "Done");

  const door = await browser.newPage();
  await signIn(door, server, key);
  assert.deepEqual(await door.getByRole("navigation").getByRole("link").allInnerTexts(), [
    "Recognise",
    "Status",
  ]);
  await chooseFiles(door, "Choose a photo", facePath(1, 1));
  await expectText(door, "Nobody in this gallery is near enough.");
  await navigateTo(door, "Status");
  await door.getByRole("row").filter({ hasText: "CreateKey" }).waitFor();

  await clickButton(page.getByRole("row").filter({ hasText: "Front door" }), "Revoke");
  await confirmDialog(page, "Revoke");
  await expectText(door, "no longer takes that key");
  await door.getByLabel("API key").fill(key);
  await clickButton(door, "Sign in");
  await expectText(door.getByRole("alert"), "revoked");
  await door.close();
});

consoleTest(
  "the model changes and changes back, with nobody enrolled again",
  "models",
  async (page) => {
    await server.enrolOthers("models");
    await navigateTo(page, "Model");
    await page.getByAltText("Eigenface 15").waitFor();
    await chooseFiles(page, "Activate a model file", facePath(1, 1));
    await clickButton(dialog(page), "Activate");
    await expectText(dialog(page).getByRole("alert"), "model");
    await confirmDialog(page, "Cancel");
    await chooseFiles(page, "Activate a model file", train("eigenfaces"));
    await confirmDialog(page, "Activate");
    await expectText(page.locator(".stats"), /^eigenfaces$/);
    await navigateTo(page, "Recognise");
    await chooseFiles(page, "Choose a photo", facePath(5, 1));
    await expectText(page.locator(".box.match"), "Other 5");
    await navigateTo(page, "Model");
    await clickButton(page, "Activate");
    await confirmDialog(page, "Activate");
    await expectText(page.locator(".stats"), "fisherfaces");
    await clickButton(page, "Delete");
    await confirmDialog(page, "Delete");
    assert.equal((await server.call("ListModels")).models.length, 1);
  },
);
