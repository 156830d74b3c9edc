import { type PeerId, tryDecode } from '../../protocol/mod.js';
import type { Store } from '../runtime/world.js';
import { type FinishedCheck, keepsDiffering } from './verdict.js';

const MAX_SIGNERS = 256;
/** This many checks of fresh pages are kept for each signer, and as many of older ones. */
const MAX_CHECKS = 300;
const MAX_EXAMPLES = 5;

/** A page whose signed version differs from what its site served twice. */
export interface DifferingPage {
  url: string;
  /** The times are in ISO 8601. */
  signedAt: string;
  fetchedAt: string;
  /** These quote both versions where they first differ. */
  signed: string;
  fetched: string;
}

/** A member whose pages keep differing from what this node fetches. */
export interface SuspectedCrawler {
  peerId: string;
  /** This is the member's name, if it has one, with the end of its peer id. */
  label: string;
  /** Of the `checked` pages, `differed` were not what the site kept serving, and `changed` were right and then changed. */
  checked: number;
  differed: number;
  changed: number;
  examples: DifferingPage[];
}

interface SignerHistory {
  checks: FinishedCheck[];
  examples: DifferingPage[];
  updatedAt: number;
  suspected: boolean;
}

/** Stores the latest checks of each signer's pages. */
export class CheckLedger {
  private constructor(
    private readonly store: Store,
    private readonly histories: Map<PeerId, SignerHistory>,
  ) {}

  static async open(store: Store): Promise<CheckLedger> {
    return new CheckLedger(store, await readRows<SignerHistory>(store));
  }

  checksOf(signer: PeerId): readonly FinishedCheck[] {
    return this.histories.get(signer)?.checks ?? [];
  }

  async add(signer: PeerId, check: FinishedCheck, example: DifferingPage | undefined, now: number): Promise<void> {
    const all = [...this.checksOf(signer), check];
    const checks = [true, false].flatMap((kind) => all.filter(({ fresh }) => fresh === kind).slice(-MAX_CHECKS));
    const earlier = (this.histories.get(signer)?.examples ?? []).filter(({ url }) => url !== example?.url);
    const examples = [...(example ? [example] : []), ...earlier].slice(0, MAX_EXAMPLES);
    const history = { checks, examples, updatedAt: now, suspected: keepsDiffering(checks) };
    await this.store.put(Buffer.from(signer), Buffer.from(JSON.stringify(history)));
    this.histories.set(signer, history);
    if (this.histories.size <= MAX_SIGNERS) return;
    const [[leastUseful]] = [...this.histories].sort(
      ([, a], [, b]) => Number(a.suspected) - Number(b.suspected) || a.updatedAt - b.updatedAt,
    );
    this.histories.delete(leastUseful);
    await this.store.del(Buffer.from(leastUseful));
  }

  suspects(): Omit<SuspectedCrawler, 'label'>[] {
    return [...this.histories].flatMap(([peerId, { checks, examples, suspected }]) => {
      if (!suspected) return [];
      const count = (wanted: string): number => checks.filter(({ outcome }) => outcome === wanted).length;
      return { peerId, checked: checks.length, differed: count('differed'), changed: count('changed'), examples };
    });
  }
}

/** Reads a store of JSON values. A row that cannot be parsed is left out, since further checks make up for it. */
export async function readRows<Row>(store: Store): Promise<Map<string, Row>> {
  const rows = new Map<string, Row>();
  for (const [key, value] of await store.iterator().all()) {
    const row = tryDecode(() => JSON.parse(value.toString()) as Row);
    if (row !== undefined) rows.set(key.toString(), row);
  }
  return rows;
}
