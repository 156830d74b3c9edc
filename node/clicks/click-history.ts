import { Mutex } from 'async-mutex';
import { normaliseUrl } from '../../crawl/mod.js';
import { contentTerms } from '../../index/mod.js';
import { NodeError } from '../runtime/errors.js';
import { DURABLY, type Store, type World } from '../runtime/world.js';
import { compactSection, section } from '../storage/sections.js';

/** The oldest click gives way to a new one. */
const MAX_CLICKS = 5000;
const MAX_QUERY_LENGTH = 1000;
/** Two queries are alike if they share at least this part of all their terms. */
const LEAST_LIKENESS = 0.6;
/** The row with this key exists while learning is on. It sorts before the clicks' keys, which are numbers. */
const ON_KEY = Buffer.from('+on');
/** A filter says where to search and not what for, so it is no part of the comparison. */
const FILTER = /(?<=^|[\s(])-?(?:site|lang|filetype|after|before|sort):\S+/gi;
const EXCLUDED = /(?<=^|[\s(])-(?:"[^"]*"|\S+)/g;

export interface Click {
  query: string;
  url: string;
  /** This is the result's place in the list when it was chosen, from 1. */
  position: number;
  /** The time is given in ISO 8601. */
  at: string;
}

/** Selects the clicks that have this query and this URL. With neither, it selects all. */
export interface ClickSelection {
  query?: string;
  url?: string;
}

type StoredClick = Click & { terms: string[] };

/** Holds the results that the operator chose, and whether the node learns from them. No backup or peer gets any of it. */
export class ClickHistory {
  private readonly writing = new Mutex();

  private constructor(
    private readonly world: Pick<World, 'clock' | 'store'>,
    private readonly store: Store,
    private isOn: boolean,
    /** The keys are those of the store, and the oldest click comes first. */
    private readonly clicks: Map<string, StoredClick>,
  ) {}

  static async open(world: Pick<World, 'clock' | 'store'>): Promise<ClickHistory> {
    const store = await section(world.store, 'clicks');
    const rows = await store.iterator({ gt: ON_KEY }).all();
    const clicks = new Map(rows.map(([key, value]) => [key.toString(), JSON.parse(value.toString()) as StoredClick]));
    return new ClickHistory(world, store, (await store.get(ON_KEY)) !== undefined, clicks);
  }

  get learning(): boolean {
    return this.isOn;
  }

  /** Turning learning off keeps the history, which is then neither used nor added to. */
  setLearning(on: boolean): Promise<void> {
    return this.writing.runExclusive(async () => {
      await (on ? this.store.put(ON_KEY, Buffer.of(1), DURABLY) : this.store.del(ON_KEY, DURABLY));
      this.isOn = on;
    });
  }

  /** Lists the clicks, the newest first. */
  all(): Click[] {
    return [...this.clicks.values()].map(({ query, url, position, at }) => ({ query, url, position, at })).reverse();
  }

  requireLearning(): void {
    if (!this.isOn) throw new NodeError('not-learning', 'this node records no clicks; "rookery clicks on" starts that');
  }

  record({ query, url, position }: Omit<Click, 'at'>): Promise<void> {
    return this.writing.runExclusive(async () => {
      this.requireLearning();
      const terms = query.length > MAX_QUERY_LENGTH ? [] : termsOfQuery(query);
      if (terms.length === 0) {
        throw new NodeError('bad-request', `a click needs a query with words, of up to ${MAX_QUERY_LENGTH} characters`);
      }
      const at = new Date(this.world.clock.now()).toISOString();
      const click = { query: query.trim(), url: clickedUrl(url), position, at, terms };
      const keys = [...this.clicks.keys()];
      const key = String(Number(keys.at(-1) ?? 0) + 1).padStart(15, '0');
      await this.store.put(Buffer.from(key), Buffer.from(JSON.stringify(click)));
      this.clicks.set(key, click);
      await this.drop(keys.slice(0, Math.max(0, this.clicks.size - MAX_CLICKS)));
    });
  }

  /** Returns how many clicks were erased. Their bytes leave the store's files too. */
  erase({ query, url }: ClickSelection): Promise<number> {
    return this.writing.runExclusive(async () => {
      const page = url === undefined ? undefined : clickedUrl(url);
      const keys = [...this.clicks]
        .filter(([, click]) => click.query.toLowerCase() === (query?.trim() ?? click.query).toLowerCase())
        .filter(([, click]) => click.url === (page ?? click.url))
        .map(([key]) => key);
      // A row that shares a table with its deletion would stay there, so the rows are written out first.
      await compactSection(this.world.store, 'clicks');
      await this.drop(keys);
      await compactSection(this.world.store, 'clicks');
      return keys.length;
    });
  }

  /** Returns the clicks that were made for like queries, each with a likeness of up to 1. */
  forQuery(query: string): { click: Click; likeness: number }[] {
    if (!this.isOn || this.clicks.size === 0 || query.length > MAX_QUERY_LENGTH) return [];
    const terms = new Set(termsOfQuery(query));
    return [...this.clicks.values()].flatMap((click) => {
      const shared = click.terms.filter((term) => terms.has(term)).length;
      const likeness = shared / (terms.size + click.terms.length - shared);
      return likeness >= LEAST_LIKENESS ? { click, likeness } : [];
    });
  }

  private async drop(keys: string[]): Promise<void> {
    await this.store.batch(
      keys.map((key) => ({ type: 'del', key: Buffer.from(key) })),
      DURABLY,
    );
    for (const key of keys) this.clicks.delete(key);
  }
}

export function clickedUrl(text: string): string {
  const url = normaliseUrl(text);
  if (url === undefined) throw new NodeError('bad-request', "that is no result's URL; copy it from the list");
  return url;
}

/** A word with a minus is a term apart from the plain word, since `a -b` does not ask for what `a b` does. */
function termsOfQuery(query: string): string[] {
  const words = query.replace(FILTER, ' ');
  const excluded = words.match(EXCLUDED) ?? [];
  return [...new Set([...contentTerms(words.replace(EXCLUDED, ' ')), ...excluded])];
}
