// One Chromium for a test file, and pages whose faults fail the test.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, type TestContext } from "node:test";
import type { Page } from "playwright-core";
import { launch, openGallery, signIn } from "./browser.ts";
import { ADMIN_KEY, run, type Server, scratch } from "./server.ts";

export const browser = await launch();
after(() => browser.close());

/** Signs in. The test fails if the page throws, breaks its security policy, or leaks the key. */
export async function openConsole(t: TestContext, server: Server, key = ADMIN_KEY): Promise<Page> {
  const page = await browser.newPage();
  const errors: string[] = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on(
    "console",
    (line) => /Content Security|Trusted/i.test(line.text()) && errors.push(line.text()),
  );
  page.on("request", (request) => {
    const url = request.url();
    if (url.includes(key) || !url.includes(server.url)) errors.push(url);
  });
  t.after(async () => {
    await page.close();
    assert.deepEqual(errors, []);
  });
  await signIn(page, server, key);
  return page;
}

/** Creates `gallery` unless it exists, and opens it with the admin key. */
export async function openNewGallery(t: TestContext, server: Server, gallery: string) {
  await server.post("/v1/CreateGallery", JSON.stringify({ gallery }));
  const page = await openConsole(t, server);
  await openGallery(page, gallery);
  return page;
}

let hasRenderedPortraits = false;

/** The path of a rendered photo that the stock model accepts. `person` is 1 to 12, `take` 1 to 3. */
export function getPortraitPath(person: number, take: number): string {
  if (!hasRenderedPortraits) {
    run("facespace-model", ..."render portraits --people 12 --images 3 --size 300x360".split(" "));
    hasRenderedPortraits = true;
  }
  return join(scratch, "portraits", `person-${`${person}`.padStart(2, "0")}`, `${take}.png`);
}

/** Writes a photo of the people 1 to `personCount`, four in a row, and returns its path. */
export async function writeGroupPhoto(personCount: number): Promise<string> {
  const [width, height] = [300 * Math.min(personCount, 4), 360 * Math.ceil(personCount / 4)];
  const page = await browser.newPage({ viewport: { width, height } });
  const images = Array.from({ length: personCount }, (_, index) => {
    const png = readFileSync(getPortraitPath(index + 1, 1), "base64");
    return `<img style="float:left" src="data:image/png;base64,${png}">`;
  });
  await page.setContent(`<body style="margin:0">${images.join("")}`);
  const path = join(scratch, `group-${personCount}.jpg`);
  await page.screenshot({ path });
  await page.close();
  return path;
}

export async function enrolPortraits(
  server: Server,
  request: { gallery: string; subject: string },
  person: number,
  takes: number[],
): Promise<void> {
  for (const take of takes) {
    const image = readFileSync(getPortraitPath(person, take), "base64");
    await server.call("Enroll", { ...request, input: { image }, source: `photos/${take}.png` });
  }
}
