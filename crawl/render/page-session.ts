import { setMaxListeners } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import type { BrowserContext, CDPSession } from 'playwright-core';
import { MAX_BYTES } from '../read/formats.js';
import { PageInterceptor } from './interception.js';
import { type PageProgress, preparation, PROGRESS, serialisation, TIMERS_DUE } from './page-scripts.js';
import type { RenderLimits, RenderOutcome, RenderRequest } from './renderer.js';

const POLL_MS = 100;
/** A page is ready when nothing has changed for this long. */
const QUIET_MS = 400;
/** A page with less text than this may still be a placeholder, so its timers are waited for. */
const SHORT_TEXT = 1000;

export const INTERRUPTED: RenderOutcome = { kind: 'failed', reason: 'it was interrupted', retry: true };

/** Runs one page in a browser context of its own until it is ready, moves on, or passes a limit. */
export class PageSession {
  readonly outcome: Promise<RenderOutcome>;
  readonly interceptor: PageInterceptor;
  /** The id of the page's top frame. Only its requests, and those of its workers, are answered. */
  frameId?: string;
  private readonly closing = new AbortController();
  private resolve!: (outcome: RenderOutcome) => void;

  constructor(
    private readonly request: RenderRequest,
    private readonly limits: RenderLimits,
  ) {
    const { signal } = this.closing;
    setMaxListeners(0, signal);
    this.outcome = new Promise((resolve) => (this.resolve = resolve));
    this.interceptor = new PageInterceptor(request, limits, signal, (outcome) => this.end(outcome));
    request.signal.addEventListener('abort', () => this.end(INTERRUPTED), { signal });
    if (request.signal.aborted) this.end(INTERRUPTED);
    // The scripts that were loaded stay in the cache, so another attempt gets further.
    const reason = `it was still loading after ${limits.totalMs / 1000} s`;
    const timer = setTimeout(() => this.end({ kind: 'failed', reason, retry: true }), limits.totalMs).unref();
    signal.addEventListener('abort', () => clearTimeout(timer));
  }

  get ended(): boolean {
    return this.closing.signal.aborted;
  }

  /** The first call decides the outcome. */
  end(outcome: RenderOutcome): void {
    this.resolve(outcome);
    this.closing.abort();
  }

  refuse(reason: string): void {
    this.end({ kind: 'failed', reason, retry: false });
  }

  async run(context: BrowserContext): Promise<void> {
    const { url } = this.request;
    await context.addInitScript(preparation(this.limits.settleMs));
    const page = await context.newPage();
    page.on('crash', () => this.refuse('it ran out of memory, or crashed the browser'));
    const devtools = await context.newCDPSession(page);
    const frameId = (this.frameId = (await devtools.send('Page.getFrameTree')).frameTree.frame.id);
    await page.goto(url, { waitUntil: 'commit', timeout: 0 });
    // In an isolated world, the page cannot replace the functions that read it.
    const { executionContextId } = await this.unlessBusy(devtools.send('Page.createIsolatedWorld', { frameId }));
    await this.settle(devtools, executionContextId);
    if (this.ended) return;
    const html = await this.evaluate(devtools, serialisation(url, MAX_BYTES.html), executionContextId);
    if (typeof html === 'string') this.end({ kind: 'document', html, unsent: this.interceptor.unsent });
    else this.refuse(`its scripts made more than ${MAX_BYTES.html / 1024 ** 2} MiB of markup`);
  }

  /** Waits until the page has text and has come to rest, or has had its time to do so. */
  private async settle(devtools: CDPSession, world: number): Promise<void> {
    const { interceptor } = this;
    let [last, quietMs, idleMs] = ['', 0, 0];
    while (!this.ended) {
      await delay(POLL_MS);
      const { parsed, elements, characters } = (await this.evaluate(devtools, PROGRESS, world)) as PageProgress;
      const expectsMore = characters === 0 || (characters < SHORT_TEXT && (await this.evaluate(devtools, TIMERS_DUE)));
      const state = `${elements} ${characters} ${interceptor.loaded}`;
      const isLoading = interceptor.pending > 0 || !parsed;
      quietMs = isLoading || expectsMore === true || state !== last ? 0 : quietMs + POLL_MS;
      last = state;
      if (interceptor.pending > 0) continue;
      // Polls are counted in place of the clock, so that a busy machine does not cut a page short.
      idleMs += POLL_MS;
      if (quietMs >= QUIET_MS || idleMs >= this.limits.settleMs) return;
    }
  }

  private async evaluate(devtools: CDPSession, expression: string, contextId?: number): Promise<unknown> {
    const asked = devtools.send('Runtime.evaluate', { expression, contextId, returnByValue: true });
    const { result, exceptionDetails } = await this.unlessBusy(asked);
    if (exceptionDetails) throw new Error('its document could not be read');
    return result.value;
  }

  /** The browser answers only between the page's tasks. A synchronous request also holds them up, and is no fault. */
  private unlessBusy<Answer>(answer: Promise<Answer>): Promise<Answer> {
    const { interceptor, limits } = this;
    let busyMs = 0;
    const timer = setInterval(() => {
      if (interceptor.pending === 0) busyMs += POLL_MS;
      if (busyMs >= limits.busyMs) this.refuse(`its scripts ran for ${limits.busyMs / 1000} s without a break`);
    }, POLL_MS).unref();
    return answer.finally(() => clearInterval(timer));
  }
}
