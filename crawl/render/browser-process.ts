import { setTimeout as delay } from 'node:timers/promises';
import type { Browser, CDPSession } from 'playwright-core';
import type { PausedRequest } from './interception.js';
import { launchBrowser } from './launch.js';
import { memoryOf } from './memory.js';
import { PageSession } from './page-session.js';
import type { RenderLimits, RenderOutcome, RenderRequest } from './renderer.js';

const MEMORY_POLL_MS = 100;
/** A tall window lets a page show what it would otherwise add only on scrolling. */
const VIEWPORT = { width: 1280, height: 4000 };

/** One running browser. It renders one page at a time, so that all its requests and memory are that page's. */
export class BrowserProcess {
  private session?: PageSession;

  private constructor(
    private readonly browser: Browser,
    private readonly devtools: CDPSession,
    private readonly limits: RenderLimits,
  ) {}

  static async start(executable: string, limits: RenderLimits): Promise<BrowserProcess> {
    const browser = await launchBrowser(executable, limits);
    try {
      const devtools = await browser.newBrowserCDPSession();
      const started = new BrowserProcess(browser, devtools, limits);
      // Playwright's own routes let redirects and some other requests through, so the whole browser is intercepted.
      devtools.on('Fetch.requestPaused', (event) => void started.intercept(event));
      await devtools.send('Fetch.enable');
      return started;
    } catch (error) {
      await browser.close();
      throw error;
    }
  }

  get isRunning(): boolean {
    return this.browser.isConnected();
  }

  /** A page that failed may have left the browser in any state, so the browser is closed after it. */
  async render(request: RenderRequest, userAgent: string): Promise<RenderOutcome> {
    const session = (this.session = new PageSession(request, this.limits));
    const fail = ({ message }: Error): void => {
      const cause = message.split('\n', 1)[0].slice(0, 200);
      session.end({ kind: 'failed', reason: `the browser failed (${cause})`, retry: true });
    };
    const options = { userAgent, viewport: VIEWPORT, acceptDownloads: false, serviceWorkers: 'block' } as const;
    const context = this.browser.newContext(options);
    context.then((opened) => session.run(opened)).catch(fail);
    this.watchMemory(session).catch(fail);
    const outcome = await session.outcome;
    this.session = undefined;
    if (outcome.kind === 'failed') await this.close();
    else await context.then((opened) => opened.close()).catch(() => this.close());
    return outcome;
  }

  close(): Promise<void> {
    return this.browser.close().catch(() => {});
  }

  private async watchMemory(session: PageSession): Promise<void> {
    const { memoryBytes } = this.limits;
    let before: number | undefined;
    while (!session.ended) {
      const { processInfo } = await this.devtools.send('SystemInfo.getProcessInfo');
      const bytes = await memoryOf(processInfo.map(({ id }) => id));
      before ??= bytes;
      if (bytes - before > memoryBytes) session.refuse(`it took more than ${memoryBytes / 1024 ** 2} MiB of memory`);
      await delay(MEMORY_POLL_MS);
    }
  }

  /** No request is ever continued: each is either answered from here or made to fail. */
  private async intercept(event: PausedRequest & { requestId: string; frameId: string }): Promise<void> {
    const { devtools, session } = this;
    const { requestId } = event;
    try {
      const answer = session?.frameId === event.frameId ? await session.interceptor.answer(event) : undefined;
      if (answer !== undefined) {
        const responseHeaders = Object.entries(answer.headers).flatMap(([name, values]) =>
          values.split('\n').map((value) => ({ name, value })),
        );
        const body = Buffer.from(answer.body).toString('base64');
        await devtools.send('Fetch.fulfillRequest', { requestId, responseCode: answer.status, responseHeaders, body });
        return;
      }
    } catch {
      // The browser does not accept the answer, or the page has gone.
    }
    // A navigation that is aborted leaves the page in place, where any other failure would show an error page.
    const errorReason = event.resourceType === 'Document' ? 'Aborted' : 'BlockedByClient';
    await devtools.send('Fetch.failRequest', { requestId, errorReason }).catch(() => {});
  }
}
