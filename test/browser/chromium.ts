import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import axe from 'axe-core';
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core';
import { afterAll, expect, onTestFinished, test } from 'vitest';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const EXECUTABLE =
  process.env.ROOKERY_TEST_BROWSER ||
  NAMES.flatMap((name) => (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, name))).find((path) =>
    existsSync(path),
  );
const MISSING = 'there is no chromium on PATH; install it, or name one in ROOKERY_TEST_BROWSER';

/** Nothing here measures speed; this only ends a wait that would never be over. */
export const PATIENCE = { timeout: 60_000 };
/** The browser finds this name on loopback, and no other name at all. */
export const PUBLIC_NAME = 'search.test';
export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };

let browser: Promise<Browser> | undefined;
afterAll(async () => (await browser)?.close());

/** `lack` names anything else that the test needs and this machine does not have. */
export function browserTest(name: string, run: () => Promise<void>, lack?: string): void {
  test(name, { timeout: 600_000 }, ({ skip }) => {
    const missing = EXECUTABLE === undefined ? MISSING : lack;
    if (missing === undefined) return run();
    // The usual reporter shows neither the names of skipped tests nor their reasons.
    process.stderr.write(`Skipped "${name}": ${missing}\n`);
    return skip(missing);
  });
}

/**
 * A page in a fresh profile. The test fails on any console error, dialog, referrer, or request to another origin than
 * those given. A test that expects one takes it out of `faults`.
 */
export async function openPage(origins: string[], options: BrowserContextOptions = {}) {
  browser ??= chromium.launch({
    executablePath: EXECUTABLE,
    args: [
      '--disable-gpu',
      '--disable-quic',
      `--host-resolver-rules=MAP ${PUBLIC_NAME} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
    ],
  });
  const context = await (await browser).newContext({ baseURL: origins[0], ...options });
  context.setDefaultTimeout(PATIENCE.timeout);
  const page = await context.newPage();
  const faults: string[] = [];
  page.on('console', (message) => {
    if (message.type() === 'error') faults.push(message.text());
  });
  page.on('pageerror', (error) => void faults.push(error.message));
  page.on('dialog', (dialog) => {
    faults.push(`a dialog: ${dialog.message()}`);
    void dialog.dismiss();
  });
  page.on('request', (request) => {
    if (!origins.includes(new URL(request.url()).origin)) faults.push(`a request for ${request.url()}`);
    if (request.headers().referer) faults.push(`a referrer to ${request.url()}`);
  });
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  return { page, faults };
}

/** No axe finding of any weight, and nothing that makes the page scroll sideways. */
export async function expectUsable(page: Page): Promise<void> {
  await loaded(page);
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>(
    `axe.run({ resultTypes: ['violations'], preload: false })`,
  );
  expect(violations.map(({ id, nodes }) => `${page.url()} ${id}: ${nodes[0].html}`)).toEqual([]);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(page.viewportSize()!.width);
}

/** Does what leads to another page, and waits for that. */
export async function go(page: Page, action: () => Promise<unknown>): Promise<void> {
  await Promise.all([page.waitForEvent('load'), action()]);
  await loaded(page);
}

/** A signed-in browser gets an empty page first, which its script or a refresh replaces. */
export async function loaded(page: Page): Promise<void> {
  await page.waitForLoadState();
  await page.locator('main:not(:has(#loading, #signed-in))').waitFor({ state: 'attached' });
}

export async function visit(page: Page, url: string): Promise<void> {
  await page.goto(url, { waitUntil: 'commit' });
  await loaded(page);
}

export function follow(page: Page, name: string): Promise<void> {
  return go(page, () => page.getByRole('link', { name, exact: true }).first().click());
}

export function press(page: Page, name: string | RegExp): Promise<void> {
  return go(page, () => page.getByRole('button', { name, exact: true }).click());
}

export async function search(page: Page, query: string): Promise<void> {
  await page.getByLabel('Search words').fill(query);
  await go(page, () => page.keyboard.press('Enter'));
}

export function titles(page: Page): Promise<string[]> {
  return page.getByRole('list', { name: 'Results' }).getByRole('heading').allInnerTexts();
}

export function mainText(page: Page): Promise<string> {
  return page.getByRole('main').innerText();
}
