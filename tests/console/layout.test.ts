// Layout and accessibility of every page, with a 12-face photo and 70-character names. With
// FACESPACE_TEST_SCREENSHOTS, a screenshot of each page at each size is saved in that directory.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import axe from "axe-core";
import type { Page } from "playwright-core";
import { chooseFiles, clickButton, navigateTo, openPerson } from "./browser.ts";
import { enrolPortraits, getPortraitPath, openNewGallery, writeGroupPhoto } from "./fixture.ts";
import { Server } from "./server.ts";

const PHONE = { width: 390, height: 720 };
const PHONE_SIDEWAYS = { width: 844, height: 340 };
const DESKTOP = { width: 1280, height: 800 };

function makeLongName(number: number): string {
  const words = number % 2 ? "Averyveryverylongname with several more words " : "W";
  return `${number} `.padEnd(70, words).trim();
}

async function listSeriousFaults(page: Page): Promise<string[]> {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() =>
    (globalThis as unknown as { axe: typeof axe }).axe.run({ resultTypes: ["violations"] }),
  );
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ id, nodes }) => `${id}: ${nodes[0]?.html} ${nodes[0]?.failureSummary}`);
}

async function checkView(page: Page, name: string): Promise<void> {
  const directory = process.env.FACESPACE_TEST_SCREENSHOTS;
  await page.waitForFunction(() => !document.querySelector(".loading, .slot[aria-busy]"));
  for (const size of [PHONE_SIDEWAYS, PHONE, DESKTOP]) {
    await page.setViewportSize(size);
    if (directory) {
      const fullPage = (await page.getByRole("dialog").count()) === 0;
      await page.screenshot({ path: join(directory, `${name}-${size.width}.png`), fullPage });
    }
    const overflowing = await page.evaluate(() =>
      [document.documentElement, ...document.querySelectorAll("dialog, nav, .card")]
        .filter(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth)
        .map(({ tagName, className }) => `${tagName}.${className}`),
    );
    assert.deepEqual(overflowing, [], `${name} at ${size.width}`);
  }
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    assert.deepEqual(await listSeriousFaults(page), [], `${name} in ${colorScheme}`);
  }
}

function countOverlappingLabels(page: Page): Promise<number> {
  return page.locator(".box > span").evaluateAll((labels) => {
    const areas = labels.map((label) => label.getBoundingClientRect());
    const overlaps = (a: DOMRect, b: DOMRect) =>
      a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    return areas.filter((a) => areas.some((b) => overlaps(a, b))).length;
  });
}

/** Presses Tab `count` times, and fails if the tabs ever cover the focused control. */
async function assertFocusStaysVisible(page: Page, count: number): Promise<void> {
  for (let press = 0; press < count; press++) {
    await page.keyboard.press("Tab");
    const overlap = await page.evaluate(() => {
      const bottom = document.querySelector("main :focus")?.getBoundingClientRect().bottom ?? 0;
      return bottom - (document.querySelector("nav")?.getBoundingClientRect().top ?? 0);
    });
    assert.ok(overlap <= 0, `Tab ${press + 1} is covered by ${overlap} pixels`);
  }
}

test("every page fits three screens, and has no serious accessibility fault", async (t) => {
  const server = await Server.start("--model", "stock");
  t.after(() => server.stop());
  const gallery = makeLongName(21);
  const page = await openNewGallery(t, server, gallery);
  // A colour that is still in transition would fail the contrast check.
  await page.emulateMedia({ reducedMotion: "reduce" });
  for (let person = 1; person <= 8; person++) {
    await enrolPortraits(server, { gallery, subject: makeLongName(person) }, person, [1, 2]);
  }
  await enrolPortraits(server, { gallery, subject: makeLongName(18) }, 8, [1, 3]);
  await enrolPortraits(server, { gallery, subject: makeLongName(1) }, 2, [3]);
  for (const person of [3, 4, 11, 11, 12]) {
    await server.passCamera(gallery, makeLongName(30 + (person % 2)), getPortraitPath(person, 1));
  }
  for (const number of [41, 41, 42]) {
    const name = makeLongName(number);
    await server.call("CreateKey", { name, role: "ROLE_ENROL", galleries: [gallery] });
  }

  await chooseFiles(page, "Choose a photo", await writeGroupPhoto(12));
  await page.locator(".face canvas").nth(11).waitFor();
  await checkView(page, "Recognise");
  for (const size of [PHONE, PHONE_SIDEWAYS]) {
    await page.setViewportSize(size);
    assert.equal(await countOverlappingLabels(page), 0);
    await page.getByRole("heading", { level: 1 }).focus();
    await assertFocusStaysVisible(page, 15);
  }

  const links = ["Why", "Events", "Cameras", "Inbox", "Model", "Status", "Keys", "People"];
  for (const link of [...links, "Check for mistakes"]) {
    await page.setViewportSize(PHONE_SIDEWAYS);
    await navigateTo(page, link);
    await checkView(page, link);
  }
  await navigateTo(page, "People");
  await openPerson(page, makeLongName(1));
  await checkView(page, "Person");
  await clickButton(page, "Open face 1");
  await checkView(page, "Face");
  await page.goto(`${server.url}/#keys`);
  await clickButton(page, "New key");
  await page.getByLabel("What it is for").waitFor();
  await checkView(page, "New key");
  await page.keyboard.press("Escape");
  await page.setViewportSize(PHONE_SIDEWAYS);
  await clickButton(page, "Sign out");
  await checkView(page, "Sign in");
});
