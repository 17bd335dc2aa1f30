// The console's main path in Firefox. Playwright drives only its own patched build of Firefox, so
// this uses Puppeteer.

import assert from "node:assert/strict";
import { test } from "node:test";
import { launch } from "puppeteer-core";
import { ADMIN_KEY, facePath, run, Server, train } from "./server.ts";

test("a newcomer enrols, recognises, asks why, renames and deletes", async (t) => {
  const executablePath = run("sh", "-c", "command -v firefox-esr").trim();
  const [server, browser] = await Promise.all([
    Server.start("--model", train("fisherfaces")),
    launch({ browser: "firefox", executablePath, timeout: 120_000 }),
  ]);
  t.after(() => Promise.all([browser.close(), server.stop()]));
  const page = await browser.newPage();
  const errors: unknown[] = [];
  page.on("pageerror", (error) => errors.push(error));
  const expectText = (selector: string, text: string) =>
    page.waitForFunction(
      (selector, text) =>
        [...document.querySelectorAll(selector)].some(({ textContent }) =>
          textContent?.includes(text),
        ),
      { polling: 50 },
      selector,
      text,
    );
  const click = (selector: string, text: string) =>
    page.locator(`${selector}::-p-text(${text})`).click();
  const choosePhoto = async (path: string) => (await page.$("input[type=file]"))?.uploadFile(path);

  await page.goto(server.url);
  await page.locator("input[type=password]").fill(ADMIN_KEY);
  await click("button", "Sign in");
  await expectText("h1", "Recognise");
  await choosePhoto(facePath(1, 1));
  await page.locator(".face input").fill("Ada");
  await page.keyboard.press("Enter");
  await expectText(".box.match", "Ada");
  await server.enrolOthers("default");
  await choosePhoto(facePath(2, 1));
  await expectText(".box.unknown", "Unknown");
  await choosePhoto(facePath(1, 2));
  await expectText(".box.match", "Ada");

  await click("button", "Why");
  await expectText(".verdict", "reaches the threshold");
  await page.locator("a[href='#events']").click();
  await expectText("main", "No events yet");
  await page.locator("a[href='#people']").click();
  await page.waitForSelector(".people img");
  await page.locator(".people button").click();
  await click("dialog button", "Rename");
  await page.locator("dialog form input").fill("Grace");
  await page.keyboard.press("Enter");
  await expectText("dialog h2", "Grace");
  await page.locator("dialog .slot:not([aria-busy]) button.danger").click();
  await page.locator("dialog button[type=submit]").click();
  await expectText("main", "9 people and 27 faces");
  assert.doesNotMatch((await server.subjects("default")).join(), /Grace|Ada/);
  assert.deepEqual(errors, []);
});
