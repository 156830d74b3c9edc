import { type Candidate, HOST_QUOTA, isNearDuplicate, RERANK_WINDOW } from '../../../index/mod.js';

/** This many of the first ten results are kept for hosts other than the leading one. */
const RESERVED = 10 - HOST_QUOTA;
/** Each further query gets past up to `WINDOW` more hosts of a link farm, and costs two or three round trips. */
const MAX_FARM_RUNS = 4;

export interface PageSupply<Item> {
  /** This is true if one host's surplus results are to give way to those of others. */
  spreadsHosts: boolean;
  /** A page is unwanted if it is stuffed with keywords, or if the user has lowered its host's weight. */
  isUnwanted(page: Item): boolean;
  /** Returns the best `k` matches that are on none of these hosts. */
  elsewhere(hosts: string[], k: number): Promise<Item[]>;
}

/** Fetches the pages that one host, or spam and duplicates, have pushed out of a full reranking window. */
export async function crowdedOut<Item extends Candidate>(window: Item[], supply: PageSupply<Item>): Promise<Item[]> {
  if (window.length < 2 * RESERVED) return [];
  const isNew = ({ id }: Item): boolean => !window.some((page) => page.id === id);
  // If a host leaves the others fewer than `RESERVED` places, it must have one of the first `RESERVED`.
  const largest = window.slice(0, RESERVED).find(({ host }) => window.filter((p) => p.host !== host).length < RESERVED);
  if (worthShowing(window, supply).length === RESERVED) {
    return largest && supply.spreadsHosts ? (await supply.elsewhere([largest.host], RESERVED)).filter(isNew) : [];
  }
  const seen = [...window];
  for (let run = 0; run < MAX_FARM_RUNS; run++) {
    const more = await supply.elsewhere([...new Set(seen.map(({ host }) => host))], RERANK_WINDOW);
    seen.push(...more);
    if (more.length < RERANK_WINDOW || worthShowing(seen.filter(isNew), supply).length === RESERVED) break;
  }
  return worthShowing(seen.filter(isNew), supply);
}

/** Returns the first `RESERVED` pages that are neither unwanted nor near-duplicates. */
function worthShowing<Item extends Candidate>(pages: Item[], supply: PageSupply<Item>): Item[] {
  const kept: Item[] = [];
  for (const page of pages) {
    const isCopy = ({ evidence }: Item): boolean =>
      isNearDuplicate(evidence.summary.sketch, page.evidence.summary.sketch);
    if (!supply.isUnwanted(page) && !kept.some(isCopy) && kept.push(page) === RESERVED) break;
  }
  return kept;
}
