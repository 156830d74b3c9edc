import { Semaphore } from 'async-mutex';
import { defaultHeaders } from '../fetch/request-headers.js';
import { BrowserProcess } from './browser-process.js';
import { findBrowser, missingBrowserReason } from './executable.js';
import { launchFailureReason } from './launch.js';
import { INTERRUPTED } from './page-session.js';
import { RENDER_LIMITS, type Renderer, type RenderLimits, type RenderOutcome, type RenderRequest } from './renderer.js';

const MAX_BROWSERS = 2;
const IDLE_MS = 30_000;

export interface RendererOptions {
  /** Pages see the same User-Agent as servers do, which is made of these two. */
  version: string;
  contact?: string;
  /** The path of the browser. By default it is looked for. */
  executable?: string;
  limits?: Partial<RenderLimits>;
  /** A browser is closed once it has had no page for this long. */
  idleMs?: number;
}

/** Makes a renderer that uses the installed Chromium or Chrome. Nothing is loaded or started until it is used. */
export function createRenderer(options: RendererOptions): Renderer {
  return new ChromiumRenderer(options);
}

class ChromiumRenderer implements Renderer {
  private readonly places = new Semaphore(MAX_BROWSERS);
  /** Maps each browser that has no page to the timer that closes it. */
  private readonly idle = new Map<BrowserProcess, NodeJS.Timeout>();
  private readonly running = new Set<BrowserProcess>();
  private readonly limits: RenderLimits;
  private closed = false;

  constructor(private readonly options: RendererOptions) {
    this.limits = { ...RENDER_LIMITS, ...options.limits };
  }

  async fault(): Promise<string | undefined> {
    if (this.running.size > 0) return undefined;
    return this.places.runExclusive(async () => {
      const browser = await this.take();
      if (typeof browser === 'string') return browser;
      this.release(browser);
      return undefined;
    });
  }

  render(request: RenderRequest): Promise<RenderOutcome> {
    const { signal } = request;
    const { version, contact } = this.options;
    return new Promise((resolve) => {
      // A page that waits for its turn must not hold up whoever interrupts it.
      const interrupt = (): void => resolve(INTERRUPTED);
      signal.addEventListener('abort', interrupt);
      const outcome = this.places.runExclusive(async (): Promise<RenderOutcome> => {
        if (signal.aborted) return INTERRUPTED;
        const browser = await this.take();
        if (typeof browser === 'string') return { kind: 'failed', reason: browser, retry: false };
        const userAgent = defaultHeaders(version, contact)['user-agent'];
        return browser.render(request, userAgent).finally(() => this.release(browser));
      });
      void outcome.then(resolve).finally(() => signal.removeEventListener('abort', interrupt));
    });
  }

  async close(): Promise<void> {
    this.closed = true;
    const closeAll = (): Promise<unknown> => Promise.all([...this.running].map((browser) => this.retire(browser)));
    await closeAll();
    // Taking every place waits for the browsers that were still starting.
    await this.places.runExclusive(closeAll, MAX_BROWSERS);
  }

  /** Resolves with a browser that has no page, or with the reason why there is none. */
  private async take(): Promise<BrowserProcess | string> {
    if (this.closed) return 'the node is stopping';
    for (const [browser, timer] of this.idle) {
      clearTimeout(timer);
      this.idle.delete(browser);
      if (browser.isRunning) return browser;
      this.running.delete(browser);
    }
    const executable = findBrowser(this.options.executable);
    if (executable === undefined) return missingBrowserReason(this.options.executable);
    const browser = await BrowserProcess.start(executable, this.limits).catch(launchFailureReason);
    if (typeof browser === 'string') return browser;
    this.running.add(browser);
    return this.closed ? 'the node is stopping' : browser;
  }

  private release(browser: BrowserProcess): void {
    const retire = (): void => void this.retire(browser);
    if (browser.isRunning) this.idle.set(browser, setTimeout(retire, this.options.idleMs ?? IDLE_MS).unref());
    else this.running.delete(browser);
  }

  private async retire(browser: BrowserProcess): Promise<void> {
    clearTimeout(this.idle.get(browser));
    this.idle.delete(browser);
    await browser.close();
    this.running.delete(browser);
  }
}
