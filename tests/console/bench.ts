// Times the People page with a large gallery, and a call during many slow uploads.

import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "playwright-core";
import { launch, navigateTo, openGallery, signIn } from "./browser.ts";
import { faceInput, Server, train } from "./server.ts";
import { trickle, UPLOAD_HEAD } from "./trickle.ts";

const SUBJECTS = 100_000;
const UPLOADS = 200;
const TIMEOUT_SECONDS = 5;
const ROUNDS = 9;

function print(what: string, times: number[], unit = "ms"): void {
  times.sort((a, b) => a - b);
  const [median, worst] = [times[times.length >> 1], times.at(-1)].map((time) =>
    time?.toFixed(1).padStart(7),
  );
  console.log(
    `${what.padEnd(48)} median ${median} ${unit}, worst ${worst} ${unit}, of ${times.length}`,
  );
}

/** From the click on People, or from typing `search`, to the first frame that shows `name`. */
function timeUntilShown(page: Page, name: string, search = ""): Promise<number> {
  return page.evaluate(
    async ([name, search]) => {
      const start = performance.now();
      const box = document.querySelector<HTMLInputElement>("input[type=search]");
      if (box) {
        box.value = search;
        box.dispatchEvent(new Event("input"));
      } else {
        document.querySelector<HTMLElement>("a[href='#people']")?.click();
      }
      do await new Promise(requestAnimationFrame);
      while (document.querySelector(".people strong")?.textContent !== name);
      await new Promise(requestAnimationFrame);
      return performance.now() - start;
    },
    [name, search] as const,
  );
}

async function timePeople(model: string): Promise<void> {
  const server = await Server.start("--model", model);
  await server.enrolCrowd(SUBJECTS);
  const browser = await launch();
  const page = await browser.newPage();
  await signIn(page, server);
  await openGallery(page, "crowd");
  const [opens, searches] = [[], []] as [number[], number[]];
  for (let round = 0; round < ROUNDS; round++) {
    opens.push(await timeUntilShown(page, "Person 1"));
    // Only one name matches, so the search scans all subjects.
    searches.push(
      await timeUntilShown(page, `Person ${SUBJECTS - round}`, `son ${SUBJECTS - round}`),
    );
    await navigateTo(page, "Recognise");
  }
  print(`People opens, with ${SUBJECTS} subjects`, opens);
  print("People finds a name, from the last key press", searches);
  await Promise.all([browser.close(), server.stop()]);
}

async function timeCalls(server: Server, seconds: number): Promise<number[]> {
  const request = { input: faceInput(1, 2) };
  const times: number[] = [];
  for (const end = performance.now() + 1000 * seconds; performance.now() < end; await sleep(10)) {
    const start = performance.now();
    await server.call("Identify", request);
    times.push(performance.now() - start);
  }
  return times;
}

async function timeAmongUploads(model: string): Promise<void> {
  const server = await Server.start("--model", model, "--http-timeout", `${TIMEOUT_SECONDS}`);
  await server.enrol("", "Someone", 1, [1]);
  print("Identify, alone", await timeCalls(server, TIMEOUT_SECONDS - 1));
  const peers = await Promise.all(
    Array.from({ length: UPLOADS }, () => trickle(server, UPLOAD_HEAD)),
  );
  print(
    `Identify, among ${UPLOADS} uploads of a byte a second`,
    await timeCalls(server, TIMEOUT_SECONDS - 1),
  );
  print(
    `An upload lasts, with --http-timeout ${TIMEOUT_SECONDS}`,
    await Promise.all(peers.map(({ seconds }) => seconds)),
    " s",
  );
  await server.stop();
}

const model = train("eigenfaces", "--components", "32");
await timeAmongUploads(model);
await timePeople(model);
