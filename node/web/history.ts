import type { Node } from '../assembly/node.js';
import { BackgroundTask } from '../runtime/background-task.js';
import type { Store } from '../runtime/world.js';
import { section } from '../storage/sections.js';

export const MAX_SAMPLES = 240;
/** A node that runs for one command mostly ends before this, and so polls nobody. */
const FIRST_MS = 60_000;
const EVERY_MS = 900_000;
const KEY = Buffer.from('samples');

export interface PageCountSample {
  at: number;
  /** The swarm's pages and this node's private ones. */
  pages: number;
}

/** The count of pages over time, taken every quarter of an hour and whenever the operator looks. */
export class PageHistory {
  private readonly task: BackgroundTask;
  private store: Promise<Store> | undefined;
  private last: Promise<unknown> = Promise.resolve();

  constructor(private readonly node: Node) {
    this.task = new BackgroundTask(node.world, 'counting pages', async () => {
      await this.take();
      return EVERY_MS;
    });
  }

  start(): void {
    this.task.wake(FIRST_MS);
  }

  async stop(): Promise<void> {
    await this.task.stop();
    await this.last;
  }

  /** Counts the pages now, and returns all samples, the oldest first. */
  async take(): Promise<PageCountSample[]> {
    const { pages } = await this.node.observer.status();
    const noted = this.last.then(() => this.note(pages.swarm + pages.private));
    this.last = noted.catch(() => {});
    return noted;
  }

  private async note(pages: number): Promise<PageCountSample[]> {
    const { world } = this.node;
    const store = await (this.store ??= section(world.store, 'pageCountHistory'));
    const stored = await store.get(KEY);
    const before = stored === undefined ? [] : (JSON.parse(stored.toString()) as PageCountSample[]);
    const samples = withSample(before, { at: Math.round(world.clock.now()), pages });
    // A full disk must not take the operator's page away.
    await store
      .put(KEY, Buffer.from(JSON.stringify(samples)))
      .catch((err: unknown) => world.log.warn({ err }, 'the count of pages was not saved'));
    return samples;
  }
}

/** A level stretch keeps only its ends. Past the bound, the sample whose neighbours lie closest in time goes. */
export function withSample(before: PageCountSample[], sample: PageCountSample): PageCountSample[] {
  // The clock may have been set back.
  const samples = before.filter(({ at }) => at < sample.at);
  if (samples.length > 1 && samples.slice(-2).every(({ pages }) => pages === sample.pages)) samples.pop();
  samples.push(sample);
  if (samples.length <= MAX_SAMPLES) return samples;
  const gaps = samples.slice(2).map(({ at }, i) => at - samples[i].at);
  return samples.toSpliced(gaps.indexOf(Math.min(...gaps)) + 1, 1);
}
