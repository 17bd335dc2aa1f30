// The console neither misleads nor loses data when the store or the server changes beneath it.

import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import type { Locator, Page } from "playwright-core";
import { formatScore } from "../../server/console/src/lib/format.ts";
import { chooseNaming } from "../../server/console/src/lib/paths.ts";
import {
  chooseFiles,
  clickButton,
  confirmDialog,
  dialog,
  dropFile,
  expectText,
  navigateTo,
  openGallery,
  openPerson,
} from "./browser.ts";
import { enrolPortraits, openNewGallery, writeGroupPhoto } from "./fixture.ts";
import { faceInput, facePath, Server, scratch, train } from "./server.ts";

const [server, stock] = await Promise.all([
  Server.start("--model", train("fisherfaces")),
  Server.start("--model", "stock"),
]);
after(() => Promise.all([server.stop(), stock.stop()]));

/** Holds back the page's calls of `method` until `release` is called. */
async function holdCalls(page: Page, method: string) {
  const [arrival, gate] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  await page.route(`**/v1/${method}`, async (route) => {
    arrival.resolve();
    await gate.promise;
    await route.continue();
  });
  return { arrived: arrival.promise, release: gate.resolve };
}

async function countFaces(gallery: string, subject: string): Promise<number> {
  return (await server.call("GetSubject", { gallery, subject })).faceCount;
}

async function assertWhyAgreesWithCards(page: Page, faceCount: number): Promise<void> {
  for (let index = 0; index < faceCount; index++) {
    const card = page.locator(".face").nth(index);
    const verdict = await card.locator(".badge").innerText();
    const score = await card.locator(".candidates .number").first().innerText();
    await clickButton(card, "Why?");
    assert.equal(await page.locator(".verdict .badge").innerText(), verdict);
    const [, explained] = /This face ([\d.]+)/.exec(await page.locator(".plot").innerText()) ?? [];
    assert.ok(Math.abs(Number(explained) - Number(score)) <= 0.0005, `${explained}, ${score}`);
    await page.getByRole("link", { name: "Back to the photo" }).click();
  }
}

test("Why gives each face of a group the verdict and the score of its card", async (t) => {
  const page = await openNewGallery(t, stock, "why");
  for (const person of [1, 2, 5, 6]) {
    await enrolPortraits(stock, { gallery: "why", subject: `Person ${person}` }, person, [2, 3]);
  }
  await chooseFiles(page, "Choose a photo", await writeGroupPhoto(4));
  await assertWhyAgreesWithCards(page, 4);
  await clickButton(page, "Why?");
  await expectText(page, "At most 1 in 100 strangers may get a match, in a gallery of 4 people.");

  const photo = `${process.env.FACESPACE_TEST_DATA}/lfw/Arnold_Schwarzenegger/Arnold_Schwarzenegger_0004.jpg`;
  await t.test("in a news photo", { skip: !existsSync(photo) && "needs LFW" }, async () => {
    await navigateTo(page, "Recognise");
    await page.locator(".face").nth(3).waitFor();
    await chooseFiles(page, "Choose a photo", photo);
    await page.locator(".face").nth(3).waitFor({ state: "detached" });
    await assertWhyAgreesWithCards(page, 2);
  });
});

test("a score never reads the same as a threshold that it misses", () => {
  assert.deepEqual(
    [formatScore(0.66996, 0.67004), formatScore(0.67004, 0.66996)],
    ["0.66996", "0.67004"],
  );
  assert.equal(formatScore(0.5, 0.7), "0.500");
});

test("uploads stop with their dialog, and never reach another gallery", async (t) => {
  await server.enrol("uploads", "Ada", 1, [1]);
  await server.call("CreateGallery", { gallery: "elsewhere" });
  const page = await openNewGallery(t, server, "uploads");
  await navigateTo(page, "People");
  await openPerson(page, "Ada");
  const enrolments = await holdCalls(page, "Enroll");
  const photos = [2, 3, 4, 5, 6].map((take) => facePath(1, take));
  await chooseFiles(page, "Add photos", photos);
  await enrolments.arrived;
  await confirmDialog(page, "Close");
  await confirmDialog(page, "Close");
  await openGallery(page, "elsewhere");
  enrolments.release();
  await expectText(page, "Stopped after 3 of 5 files.");
  assert.equal(await page.locator(".toast").count(), 1);
  assert.deepEqual(await server.subjects("elsewhere"), []);
  assert.equal(await countFaces("uploads", "Ada"), 4);
});

test("enrolling brings back neither a deleted person nor a deleted gallery", async (t) => {
  const gallery = "deleted";
  await server.call("CreateGallery", { gallery, weightsOnly: true });
  await server.enrolOthers(gallery);
  const page = await openNewGallery(t, server, gallery);
  await chooseFiles(page, "Choose a photo", facePath(4, 1));
  await expectText(page.locator(".box.match"), "Other 4");
  await server.call("DeleteSubject", { gallery, subject: "Other 4" });
  await clickButton(page, "Add to their faces");
  await expectText(page.locator(".toast.failed"), "Other 4");

  await navigateTo(page, "People");
  await openPerson(page, "Other 5");
  await expectText(dialog(page), "3 faces");
  await server.call("DeleteSubject", { gallery, subject: "Other 5" });
  await chooseFiles(page, "Add photos", [facePath(5, 4), facePath(5, 5)]);
  await expectText(dialog(page), "Stopped after 0 of 2 files.");
  assert.doesNotMatch((await server.subjects(gallery)).join(), /Other [45]/);

  await page.goto(`${server.url}/#recognise`);
  await page.getByLabel("Name").fill("Ada");
  await server.call("DeleteGallery", { gallery, force: true });
  await clickButton(page, "Enrol");
  await expectText(page, "This gallery no longer exists");
  assert.doesNotMatch(JSON.stringify(await server.call("ListGalleries")), /deleted/);
});

test("an activation that fails after its dialog was closed says so", async (t) => {
  await server.enrol("activation", "Ada", 1, [1]);
  const page = await openNewGallery(t, server, "activation");
  await navigateTo(page, "Model");
  const activation = await holdCalls(page, "ActivateModel");
  await clickButton(page, "Activate the stock model");
  await clickButton(dialog(page), "Activate");
  await activation.arrived;
  await confirmDialog(page, "Close");
  activation.release();
  await expectText(page.locator(".toast.failed"), "The new model takes photos");
});

test("the view of a deleted gallery never acts on namesakes in another", async (t) => {
  await server.enrol("default", "Ada", 2, [1, 2]);
  const actions = [
    (page: Page) => openPerson(page, "Ada"),
    (page: Page) => clickButton(page, "Delete gallery"),
  ];
  for (const act of actions) {
    await server.enrol("stale", "Ada", 1, [1]);
    const page = await openNewGallery(t, server, "stale");
    await navigateTo(page, "People");
    await page.locator(".people img").waitFor();
    await server.call("DeleteGallery", { gallery: "stale", force: true });
    await act(page);
    await expectText(page, "stale was deleted.");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await openGallery(page, "default");
    await expectText(page, "1 person and 2 faces in default.");
  }
});

test("a face that has become the last is deleted only after a warning", async (t) => {
  const ada = { gallery: "last", subject: "Ada" };
  await server.enrol("last", "Ada", 1, [1, 2]);
  const page = await openNewGallery(t, server, "last");
  await navigateTo(page, "People");
  await openPerson(page, "Ada");
  await clickButton(page, "Delete face 1");
  const { faces } = await server.call("ListFaces", ada);
  await server.call("DeleteFace", { ...ada, faceId: faces[1]?.faceId });
  await clickButton(dialog(page), "Delete");
  await expectText(dialog(page), "It is the last face of Ada, who is deleted too.");
  assert.deepEqual(await server.subjects("last"), ["Ada"]);
  await confirmDialog(page, "Delete");
  await expectText(page, "Nobody here yet");
});

test("a new field does not replace one of the same name", async (t) => {
  const ada = { gallery: "fields", subject: "Ada" };
  await server.enrol("fields", "Ada", 1, [1]);
  const page = await openNewGallery(t, server, "fields");
  await navigateTo(page, "People");
  await openPerson(page, "Ada");
  await clickButton(page, "Add a field");
  await server.call("UpdateSubject", { ...ada, setMetadata: { team: "red" } });
  await dialog(page).getByLabel("Field").fill("team ");
  await dialog(page).getByLabel("Value").fill("blue");
  await clickButton(dialog(page), "Save");
  await expectText(dialog(page), "already exists");
  assert.deepEqual((await server.call("GetSubject", ada)).metadata, { team: "red" });
});

test("naming one face of a group keeps the other names, and reuses a stored name", async (t) => {
  const page = await openNewGallery(t, stock, "names");
  await enrolPortraits(stock, { gallery: "names", subject: "Ada" }, 9, [1]);
  await chooseFiles(page, "Choose a photo", await writeGroupPhoto(3));
  const [first, second] = [0, 1].map((index) => page.locator(".face").nth(index)) as [
    Locator,
    Locator,
  ];
  await second.getByLabel("Name").fill("Typed before");
  await first.getByLabel("Name").fill(" ada ");
  await first.getByRole("button", { name: "Ada", exact: true }).waitFor();
  await page.keyboard.press("Enter");
  await expectText(page.locator(".box.match"), "1 · Ada");
  assert.deepEqual(await stock.subjects("names"), ["Ada"]);
  assert.equal(await second.getByLabel("Name").inputValue(), "Typed before");
  assert.ok(await first.evaluate((card) => card.contains(document.activeElement)));

  await clickButton(first, "Wrong name");
  await page.keyboard.type("Grace\n");
  await expectText(page, "Grace is enrolled.");
  assert.deepEqual(await stock.subjects("names"), ["Ada", "Grace"]);
});

test("a folder's people are named as the command names them, with its warnings", async (t) => {
  const page = await openNewGallery(t, server, "years");
  await server.enrolOthers("years");
  const files = { "A/2023": 1, "B/2023": 2, "#recycle": 3, "B/@eaDir": 3, "C/2024": 4 };
  for (const [directory, person] of Object.entries(files)) {
    cpSync(facePath(person, 1), join(scratch, "years", directory, "1.png"));
  }
  await navigateTo(page, "People");
  await dropFile(page, join(scratch, "years"));
  await expectText(dialog(page), "3 people: A, B, C");
  await dialog(page).getByLabel("Name each").selectOption("2");
  await expectText(dialog(page), "would become one person: 2023.");
  await dialog(page).getByLabel("Name each").selectOption("1");
  await confirmDialog(page, "Enrol");
  await expectText(page, /Finished, with \d photos? enrolled with a warning and 2 files skipped/);
  await expectText(page.locator(".skips"), 'The face looks like "Other 4"');
  assert.deepEqual((await server.subjects("years")).slice(9).sort(), ["A", "B", "C"]);
});

test("the level that names people follows the shape of the paths", () => {
  assert.equal(chooseNaming(["A/2023/1.png", "B/2023/1.png"]), 0);
  assert.equal(chooseNaming(["A/2023/1.png", "A/2024-05/1.png"]), 0);
  assert.equal(chooseNaming(["staff/A/1.png"]), 1);
  assert.equal(chooseNaming(["staff/001/x/1.png", "staff/002/y/1.png"]), 1);
  assert.equal(chooseNaming(["A.png", "B.png"]), "file");
});

test("the camera follows its stream, and a hung server shows no old name or figure", async (t) => {
  await server.enrolOthers("camera");
  const [page, status] = [
    await openNewGallery(t, server, "camera"),
    await openNewGallery(t, server, "camera"),
  ];
  const camera = await page.evaluateHandle(
    async ({ image: png }) => {
      const image = Object.assign(new Image(), { src: `data:image/png;base64,${png}` });
      await image.decode();
      const canvas = Object.assign(document.createElement("canvas"), { width: 92, height: 112 });
      setInterval(() => canvas.getContext("2d")?.drawImage(image, 0, 0), 50);
      const stream = canvas.captureStream();
      navigator.mediaDevices.getUserMedia = async () => stream;
      return { canvas, stream };
    },
    faceInput(4, 1),
  );
  const tracked = page.waitForResponse("**/v1/TrackFrame");
  await clickButton(page, "Use the camera");
  await tracked;
  await expectText(page.locator(".box.match"), "Other 4");
  await navigateTo(status, "Status");
  await expectText(status, "Median latency");

  server.child.kill("SIGSTOP");
  try {
    await page.locator(".box").waitFor({ state: "detached" });
    await expectText(page, "The server did not answer within 3 seconds.");
    await expectText(page, "The server is not answering");
    await expectText(status, "There are no live figures.");
    assert.equal(await status.locator(".stats").count(), 0);
  } finally {
    server.child.kill("SIGCONT");
  }
  await expectText(page.locator(".box.match"), "Other 4");
  await expectText(status, "Median latency");

  // An aligned model's box is the whole frame, whatever the frame's shape.
  await camera.evaluate(({ canvas }) => Object.assign(canvas, { width: 112, height: 92 }));
  await page.waitForFunction(() => {
    const { width, height } = document.querySelector<HTMLElement>(".box")?.style ?? {};
    const isRotated = document.querySelector("video")?.videoWidth === 112;
    return isRotated && width === "100%" && height === "100%";
  });
  await camera.evaluate(({ stream }) => stream.getTracks()[0]?.dispatchEvent(new Event("ended")));
  await expectText(page, "The camera stopped.");
  assert.equal(await page.locator(".box").count(), 0);
});

test("search ignores case, accents, the style of quotes and outer spaces", async (t) => {
  const expectedNames = { lukasz: "Łukasz", yildiz: "Yıldız", "O'Connor ": "O’Connor" };
  for (const name of Object.values(expectedNames)) await server.enrol("search", name, 1, [1]);
  const page = await openNewGallery(t, server, "search");
  await navigateTo(page, "People");
  for (const [text, name] of Object.entries(expectedNames)) {
    await page.getByRole("searchbox").fill(text);
    await expectText(page.locator(".people li:only-child"), name);
  }
});

test("several photos are shown in turn, and a broken one gets advice", async (t) => {
  const page = await openNewGallery(t, server, "several");
  const broken = join(scratch, "broken.png");
  writeFileSync(broken, readFileSync(facePath(1, 1)).subarray(0, 300));
  await dropFile(page, facePath(1, 1), broken, facePath(2, 2));
  await expectText(page, "Photo 1 of 3: 1.png");
  await clickButton(page, "Next");
  await expectText(page.getByRole("alert"), "choose another photo");
  assert.equal(await page.getByRole("button", { name: "Try again" }).count(), 0);
  await clickButton(page, "Next");
  await expectText(page, "Someone unknown");
});

test("a misplaced face is moved to its person, and keeps its source", async (t) => {
  const gallery = "moves";
  await server.enrolOthers(gallery);
  await server.enrol(gallery, "Bob", 2, [1, 2, 3, 4]);
  await server.call("Enroll", {
    gallery,
    subject: "Bob",
    input: faceInput(4, 5),
    source: "a/b.png",
  });
  const page = await openNewGallery(t, server, gallery);
  await navigateTo(page, "People");
  await navigateTo(page, "Check for mistakes");
  await clickButton(page, "Move this face");
  await confirmDialog(page, "Move");
  await expectText(page, "Nothing looks wrong");
  assert.deepEqual(
    [await countFaces(gallery, "Bob"), await countFaces(gallery, "Other 4")],
    [4, 4],
  );
  await navigateTo(page, "People");
  await openPerson(page, "Other 4");
  await clickButton(page, "Open face 4");
  await expectText(dialog(page), "a/b.png");
});
