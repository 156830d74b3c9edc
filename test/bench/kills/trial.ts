import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { type Client, findNode } from '../../../node/mod.js';
import type { Random } from '../../../protocol/mod.js';
import { startDaemon } from '../../support/cli.js';
import { randomWords } from '../../support/corpus.js';
import { html, type Site, startSite } from '../../support/site.js';

const IMPORT_PAGES = 40;
const JOB_PAGES = 20;
const PAGE_WORDS = 400;
const MOST_IMPORTS_PER_LIFE = 3;
const FLAGS = ['--allow-net', '127.0.0.0/8', '--crawl-delay', '0'];

export interface Tally {
  kills: number;
  /** Each kill comes during an import, and this many also while a job ran. */
  crawling: number;
  /** Pages. */
  imported: number;
  crawled: number;
}

/** Kills one node again and again while it imports and crawls. Throws at the first promise that it breaks. */
export async function killRepeatedly(kills: number, layout: string, random: Random): Promise<Tally> {
  const data = await mkdtemp(join(tmpdir(), 'rookery-kills-'));
  const site = await startSite({}, { latencyMs: 10 });
  const trial = new Trial(site, random);
  try {
    for (let life = 0; life <= kills; life++) {
      const daemon = await startDaemon(data, [...FLAGS, '--layout', layout]);
      try {
        const { client } = (await findNode(data))!;
        await trial.check(client);
        if (life === kills) await trial.finish(client);
        else await trial.work(client, () => daemon.stop('SIGKILL'));
      } finally {
        await daemon.stop('SIGKILL');
      }
    }
    return trial.tally;
  } finally {
    await site.close();
    await rm(data, { recursive: true, force: true });
  }
}

class Trial {
  readonly tally: Tally = { kills: 0, crawling: 0, imported: 0, crawled: 0 };
  /** Each import and each job has a word of its own. These are the acknowledged ones, with their numbers of pages. */
  private readonly promised = new Map<string, number>();
  private job: { id: string; word: string } | undefined;
  private words = 0;
  private importMs = 200;

  constructor(
    private readonly site: Site,
    private readonly random: Random,
  ) {}

  async work(client: Client, kill: () => Promise<unknown>): Promise<void> {
    let killed = false;
    const repeat = async (step: () => Promise<void>) => {
      try {
        for (;;) await step();
      } catch (error) {
        if (!killed) throw error;
      }
    };
    // The moment is a random share of the way through a random import, so it does not depend on the machine's speed.
    let importsLeft = Math.floor(this.random() * (MOST_IMPORTS_PER_LIFE + 1));
    let fire: (fuse: Promise<void>) => void;
    const moment = new Promise<void>((resolve) => (fire = resolve));
    const working = Promise.all([
      repeat(async () => {
        if (importsLeft-- === 0) fire(delay(this.random() * this.importMs));
        const started = performance.now();
        await this.import(client);
        this.importMs = performance.now() - started;
      }),
      repeat(() => this.crawl(client)),
    ]);
    await Promise.race([working, moment]);
    killed = true;
    this.tally.kills++;
    this.tally.crawling += Number(this.job !== undefined);
    await Promise.all([kill(), working]);
  }

  async check(client: Client): Promise<void> {
    if (!(await client.wait('searchable', 100_000)).reached) throw new Error('the pages did not become searchable');
    for (const [word, pages] of this.promised) {
      const { total } = await client.search({ query: word, plan: 'broadcast' });
      if (total !== pages) throw new Error(`${pages} pages with ${word} were acknowledged, and ${total} are there`);
    }
    const { findings } = await client.post('/doctor');
    if (findings.length > 0) throw new Error(`the doctor found ${JSON.stringify(findings)}`);
  }

  /** A job that was acknowledged must end with all its pages. */
  async finish(client: Client): Promise<void> {
    if (this.job !== undefined) await this.crawl(client);
    await this.check(client);
  }

  private async import(client: Client): Promise<void> {
    const word = this.newWord();
    const lines = Array.from({ length: IMPORT_PAGES }, (_, i) => {
      const text = `${word} ${randomWords(this.random, PAGE_WORDS)}`;
      return `${JSON.stringify({ url: `http://host${i % 5}.test/${this.words}/${i}`, text, private: i % 4 === 0 })}\n`;
    });
    for await (const event of client.import(Readable.from(lines), { private: false })) {
      if (event.event !== 'done') continue;
      this.promised.set(word, event.shared + event.private);
      this.tally.imported += event.shared + event.private;
    }
  }

  private async crawl(client: Client): Promise<void> {
    if (this.job === undefined) {
      const word = this.newWord();
      const path = (i: number) => `/job${this.words}/${i === 0 ? '' : `p${i}`}`;
      for (let i = 0; i < JOB_PAGES; i++) {
        const links = [2 * i + 1, 2 * i + 2].filter((n) => n < JOB_PAGES).map(path);
        this.site.routes[path(i)] = `${html(`${word} ${i}`, ...links)}<p>${randomWords(this.random, PAGE_WORDS)}`;
      }
      this.job = { id: (await client.crawl({ seeds: [this.site.url(path(0))] })).id, word };
    }
    while ((await client.job(this.job.id)).state === 'running') await delay(50);
    this.promised.set(this.job.word, JOB_PAGES);
    this.tally.crawled += JOB_PAGES;
    this.job = undefined;
  }

  /** Of consonants, which no stemmer changes. */
  private newWord(): string {
    return `zq${String(++this.words).replace(/\d/g, (digit) => 'bcfhjkmpqw'[Number(digit)])}x`;
  }
}
