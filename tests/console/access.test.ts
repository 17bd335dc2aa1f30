// What the console offers to limited keys, and what it does when a key or the server goes away.

import assert from "node:assert/strict";
import { after, type TestContext, test } from "node:test";
import type { Page } from "playwright-core";
import {
  chooseFiles,
  clickButton,
  confirmDialog,
  dialog,
  expectText,
  navigateTo,
} from "./browser.ts";
import { openConsole, openNewGallery } from "./fixture.ts";
import { startPostgres } from "./postgres.ts";
import { faceInput, facePath, Server, train } from "./server.ts";

const modelFlags = ["--model", train("fisherfaces")];
const server = await Server.start(...modelFlags);
after(() => server.stop());
await server.enrolOthers("staff");

function listLinks(page: Page): Promise<string[]> {
  return page.getByRole("navigation").getByRole("link").allInnerTexts();
}

/** Recognises a member and visits every page. No request may be refused. */
async function tourWithLimitedKey(t: TestContext, role: string): Promise<Page> {
  const { key } = await server.call("CreateKey", { name: role, role, galleries: ["staff"] });
  const page = await openConsole(t, server, key);
  const refused: string[] = [];
  page.on("response", (response) => response.ok() || refused.push(response.url()));
  assert.deepEqual(await page.getByLabel("Gallery").locator("option").allInnerTexts(), ["staff"]);
  await chooseFiles(page, "Choose a photo", facePath(4, 1));
  await expectText(page.locator(".box.match"), "Other 4");
  for (const link of await listLinks(page)) {
    await navigateTo(page, link);
    await page.waitForFunction(() => !document.querySelector(".loading, .slot[aria-busy]"));
    assert.equal(await page.getByText(/^(Stored models|New gallery)$/).count(), 0, link);
  }
  assert.deepEqual(refused, []);
  return page;
}

const ENROL_LINKS = ["Recognise", "People", "Events", "Inbox", "Why", "Model", "Status"];

test("a limited recognise key starts on its gallery", async (t) => {
  const page = await tourWithLimitedKey(t, "ROLE_RECOGNISE");
  assert.deepEqual(await listLinks(page), ["Recognise", "Status"]);
});

for (const role of ["ROLE_ENROL", "ROLE_ADMIN"]) {
  test(`a limited ${role} key is offered only what it may do`, async (t) => {
    const page = await tourWithLimitedKey(t, role);
    assert.deepEqual(await listLinks(page), ENROL_LINKS);
    await navigateTo(page, "People");
    assert.equal(await page.getByText("Delete gallery").isVisible(), role === "ROLE_ADMIN");
  });
}

test("an open Status page leaves the key's rate to its other callers", async (t) => {
  const limits = { role: "ROLE_RECOGNISE", callsPerSecond: 1 };
  const { key } = await server.call("CreateKey", { name: "slow", ...limits });
  const page = await openConsole(t, server, key);
  const refreshed = page.waitForResponse(
    (response) => response.url().endsWith("/GetStatus") && response.ok(),
  );
  await navigateTo(page, "Status");
  await refreshed;
  for (let poll = 0; poll < 4; poll++) {
    assert.ok((await page.waitForResponse("**/v1/GetActivity")).ok());
  }
  const body = JSON.stringify({ input: faceInput(1, 1) });
  const response = await server.post("/v1/Identify", body, { Authorization: `Bearer ${key}` });
  assert.equal(response.status, 200, await response.text());
});

test("a reload while the server is down keeps the user signed in", async (t) => {
  const page = await openConsole(t, server);
  await page.route("**/v1/*", (route) => route.abort("connectionrefused"));
  await page.reload();
  await expectText(page.getByRole("alert"), "The server cannot be reached");
  await page.unroute("**/v1/*");
  await page.getByRole("navigation").waitFor();
});

test("an activation and a revocation on one replica reach a tab on another", async (t) => {
  const postgres = await startPostgres();
  const first = await Server.start("--database", postgres.url, ...modelFlags);
  const second = await Server.start("--database", postgres.url);
  t.after(() => Promise.all([first.stop(), second.stop()]).then(postgres.stop));
  await first.enrolOthers("staff");
  const { key } = await first.call("CreateKey", {
    name: "Desk",
    role: "ROLE_ENROL",
    galleries: ["staff"],
  });
  const admin = await openNewGallery(t, first, "staff");
  const desk = await openConsole(t, second, key);

  await navigateTo(admin, "Model");
  await chooseFiles(admin, "Activate a model file", train("eigenfaces", "--components", "2"));
  await expectText(dialog(admin), "The new model does clearly worse");
  await expectText(dialog(admin).locator(".stat").first(), "9 of 9");
  await confirmDialog(admin, "Activate");
  await navigateTo(desk, "Model");
  await expectText(desk.locator(".stats"), /^eigenfaces$/);
  await expectText(desk.locator(".model-title"), "eigenfaces");

  await navigateTo(desk, "People");
  await desk.waitForFunction(() => document.querySelectorAll(".people img").length === 9);
  await navigateTo(admin, "Keys");
  await clickButton(admin, "Revoke");
  await confirmDialog(admin, "Revoke");
  await expectText(desk, "no longer takes that key");
  assert.equal(await desk.locator("img").count(), 0);
});
