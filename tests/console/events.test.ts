// Events, the inbox of unknown faces, cameras and retention.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import type { Page } from "playwright-core";
import {
  clickButton,
  confirmDialog,
  dialog,
  expectText,
  navigateTo,
  openPerson,
} from "./browser.ts";
import { openNewGallery } from "./fixture.ts";
import { faceInput, facePath, Server, train } from "./server.ts";

const server = await Server.start("--model", train("fisherfaces"));
after(() => server.stop());

function passCamera(gallery: string, camera: string, person: number, take: number): Promise<void> {
  return server.passCamera(gallery, camera, facePath(person, take));
}

/** Waits until the list has one event for each of `names`, in that order. */
async function expectEvents(page: Page, names: string[]): Promise<void> {
  await page.waitForFunction((expected) => {
    const titles = document.querySelectorAll(".events .grow > :first-child");
    return [...titles].map(({ textContent }) => textContent).join() === expected;
  }, names.join());
}

test("events appear live, are filtered, and say when each person was last seen", async (t) => {
  await server.enrolOthers("door");
  const page = await openNewGallery(t, server, "door");
  await navigateTo(page, "Events");
  await expectText(page, "No events yet");
  await passCamera("door", "Front", 4, 1);
  await expectEvents(page, ["Other 4"]);
  await page.locator(".events img").waitFor();
  await passCamera("door", "Back", 5, 1);
  await passCamera("door", "Front", 1, 1);
  await expectEvents(page, ["Someone unknown", "Other 5", "Other 4"]);

  await page.getByRole("combobox", { name: "Camera" }).selectOption("Front");
  await expectEvents(page, ["Someone unknown", "Other 4"]);
  await page.getByLabel("Verdict").selectOption("Match");
  await expectEvents(page, ["Other 4"]);
  await page.getByLabel("From").fill("2999-01-01T00:00");
  await expectText(page, "No event fits these filters");
  await page.reload();
  await page.getByLabel("Person").fill("other 5");
  await expectEvents(page, ["Other 5"]);
  await page.getByLabel("Person").fill("");
  await server.call("DeleteSubject", { gallery: "door", subject: "Other 4" });
  await expectEvents(page, ["Someone unknown", "Other 5"]);

  await clickButton(page, "Name");
  await dialog(page).getByLabel("Name").fill("Ada");
  await confirmDialog(page, "Enrol");
  await expectEvents(page, ["Ada", "Other 5"]);

  await navigateTo(page, "People");
  await expectText(page.locator(".people li").filter({ hasText: "Other 5" }), /^Seen /);
  assert.equal(await page.getByText(/^Seen /).count(), 2);
  await openPerson(page, "Other 5");
  await expectText(dialog(page), /Last seen on .*, at Back\./);
});

test("the inbox groups unknown faces, to name, add to someone or dismiss", async (t) => {
  const gallery = "inbox";
  await server.enrolOthers(gallery);
  for (const take of [1, 2]) await passCamera(gallery, "Front", 1, take);
  for (const [person, take] of [
    [1, 3],
    [2, 1],
  ] as const) {
    await server.call("Identify", { gallery, input: faceInput(person, take), learn: true });
  }
  await passCamera(gallery, "Front", 3, 1);
  const page = await openNewGallery(t, server, gallery);
  await navigateTo(page, "Inbox");
  const groups = page.locator(".unknown-group");
  await expectText(groups.first(), "3 faces");
  assert.equal(await groups.count(), 3);

  await groups.nth(1).getByLabel("Name").fill("other 12");
  await groups.first().getByLabel("Name").fill("Ada");
  await page.keyboard.press("Enter");
  await expectText(page, "Named 3 faces Ada.");
  await groups.nth(2).waitFor({ state: "detached" });
  await clickButton(groups.first(), "Save");
  await expectText(page, "Named 1 face Other 12.");
  await groups.nth(1).waitFor({ state: "detached" });
  await clickButton(page, "Dismiss");
  await confirmDialog(page, "Dismiss");
  await expectText(page, "No unknown faces");

  const { subjects } = await server.call("ListSubjects", { gallery });
  assert.deepEqual(
    subjects.slice(8).map(({ subject, faceCount }) => [subject, faceCount]),
    [
      ["Other 12", 4],
      ["Ada", 3],
    ],
  );
  const { events } = await server.call("ListEvents", { gallery, subject: "Ada" });
  assert.equal(events.length, 2);
});

test("a camera shows its state, and retention is changed", async (t) => {
  await server.enrolOthers("cameras");
  const page = await openNewGallery(t, server, "cameras");
  await navigateTo(page, "Events");
  await expectText(page, "kept for 30 days");
  await clickButton(page, "Retention");
  await dialog(page).getByLabel("Days to keep events").fill("7");
  await confirmDialog(page, "Save");
  await expectText(page, "kept for 7 days");

  await navigateTo(page, "Cameras");
  await expectText(page, "No cameras yet");
  const disconnect = server.connectCamera("cameras", "Front", facePath(4, 1));
  const row = page.getByRole("row").filter({ hasText: "Front" });
  await expectText(row, /^Connected$/);
  await disconnect();
  await expectText(row, "Disconnected");
  await expectText(row, "Other 4");
  await clickButton(row, "Delete");
  await confirmDialog(page, "Delete");
  await expectText(page, "No cameras yet");
});
