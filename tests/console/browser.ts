// Chromium, signed in to a server's console.

import { type Browser, chromium, type Locator, type Page } from "playwright-core";
import { ADMIN_KEY, run, type Server } from "./server.ts";

export function launch(): Promise<Browser> {
  return chromium.launch({
    executablePath:
      process.env.FACESPACE_TEST_CHROMIUM ?? run("sh", "-c", "command -v chromium").trim(),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--use-fake-device-for-media-stream",
      "--use-fake-ui-for-media-stream",
    ],
  });
}

export function clickButton(within: Page | Locator, name: string): Promise<void> {
  return within.getByRole("button", { name, exact: true }).first().click();
}

/** The dialog on top. */
export function dialog(page: Page): Locator {
  return page.getByRole("dialog").last();
}

/** Presses the button `name` of the dialog on top, and waits for that dialog to close. */
export async function confirmDialog(page: Page, name: string): Promise<void> {
  const open = await dialog(page).elementHandle();
  await clickButton(dialog(page), name);
  await open?.waitForElementState("hidden");
}

export function expectText(within: Page | Locator, text: string | RegExp): Promise<void> {
  return within.getByText(text).filter({ visible: true }).first().waitFor();
}

export async function navigateTo(page: Page, link: string): Promise<void> {
  await page.getByRole("link", { name: link, exact: true }).click();
  await page.getByRole("heading", { level: 1, name: link }).waitFor();
}

export async function chooseFiles(
  page: Page,
  button: string,
  files: string | string[],
): Promise<void> {
  const [chooser] = await Promise.all([
    page.waitForEvent("filechooser"),
    clickButton(page, button),
  ]);
  await chooser.setFiles(files);
}

/** As from the system's file manager, on a corner that is not redrawn meanwhile. */
export async function dropFile(page: Page, ...files: string[]): Promise<void> {
  const devtools = await page.context().newCDPSession(page);
  const data = { items: [], files, dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"] as const) {
    await devtools.send("Input.dispatchDragEvent", { type, x: 5, y: 5, data });
  }
}

export async function signIn(page: Page, server: Server, key = ADMIN_KEY): Promise<void> {
  await page.goto(server.url);
  await page.getByLabel("API key").fill(key);
  await page.keyboard.press("Enter");
  await page.getByRole("navigation").waitFor();
}

export async function openGallery(page: Page, gallery: string): Promise<void> {
  await page.getByRole("combobox", { name: "Gallery" }).selectOption({ value: gallery });
}

export function openPerson(page: Page, name: string): Promise<void> {
  return page.locator(".people").getByRole("button").filter({ hasText: name }).click();
}
