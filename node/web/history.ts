import { Mutex } from 'async-mutex';
import type { Node } from '../assembly/node.js';
import { BackgroundTask } from '../runtime/background-task.js';
import type { Store } from '../runtime/world.js';
import { section } from '../storage/sections.js';

export const MAX_SAMPLES = 240;
/** The first sample waits this long, so that a node that runs for one command seldom polls the swarm for it. */
const FIRST_MS = 60_000;
const EVERY_MS = 900_000;
const KEY = Buffer.from('samples');

export interface PageCountSample {
  at: number;
  /** This counts the swarm's pages and this node's private ones. */
  pages: number;
}

/** Records the number of pages every quarter of an hour, and whenever the operator's page is loaded. */
export class PageHistory {
  private readonly task: BackgroundTask;
  private store: Promise<Store> | undefined;
  private readonly writing = new Mutex();

  constructor(private readonly node: Pick<Node, 'world' | 'observer'>) {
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
    await this.writing.waitForUnlock();
  }

  /** Counts the pages now, and returns all samples, the oldest first. */
  async take(): Promise<PageCountSample[]> {
    const { pages } = await this.node.observer.status();
    return this.writing.runExclusive(() => this.append(pages.swarm + pages.private));
  }

  private async append(pages: number): Promise<PageCountSample[]> {
    const { world } = this.node;
    const store = await (this.store ??= section(world.store, 'pageCountHistory'));
    const stored = await store.get(KEY);
    const before = stored === undefined ? [] : (JSON.parse(stored.toString()) as PageCountSample[]);
    const samples = withSample(before, { at: Math.round(world.clock.now()), pages });
    // The operator's page must still load when the disk is full.
    await store
      .put(KEY, Buffer.from(JSON.stringify(samples)))
      .catch((err: unknown) => world.log.warn({ err }, 'the count of pages was not saved'));
    return samples;
  }
}

/**
 * Adds a sample. Of a run of equal counts, only the first and the last are kept. When there are too many samples, the
 * one whose neighbours are closest in time is dropped.
 */
export function withSample(before: PageCountSample[], sample: PageCountSample): PageCountSample[] {
  // The clock may have been set back.
  const samples = before.filter(({ at }) => at < sample.at);
  if (samples.length > 1 && samples.slice(-2).every(({ pages }) => pages === sample.pages)) samples.pop();
  samples.push(sample);
  if (samples.length <= MAX_SAMPLES) return samples;
  const gaps = samples.slice(2).map(({ at }, i) => at - samples[i].at);
  return samples.toSpliced(gaps.indexOf(Math.min(...gaps)) + 1, 1);
}
