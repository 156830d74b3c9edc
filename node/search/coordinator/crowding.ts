import { type Candidate, HOST_QUOTA, isNearDuplicate, WINDOW } from '../../../index/mod.js';

/** The places on a first page of ten that its leading host leaves to the others. */
const ROOM = 10 - HOST_QUOTA;
/** Each run meets up to `WINDOW` more of a farm's hosts, and costs three round trips. */
const MAX_FARM_RUNS = 4;

export interface Surroundings<Item> {
  /** Whether the page is stuffed, or on a host that the user has lowered. */
  isUnwanted(page: Item): boolean;
  /** The best `k` matches that are on none of these hosts. */
  elsewhere(hosts: string[], k: number): Promise<Item[]>;
}

/** The pages that join a full window because one host, or unwanted pages and copies, have crowded them out. */
export async function crowdedOut<Item extends Candidate>(window: Item[], around: Surroundings<Item>): Promise<Item[]> {
  if (window.length < 2 * ROOM) return [];
  const isNew = ({ id }: Item): boolean => !window.some((page) => page.id === id);
  // A host that leaves the others fewer than `ROOM` places has one of the first `ROOM` itself.
  const largest = window.slice(0, ROOM).find((one) => window.filter((other) => other.host !== one.host).length < ROOM);
  if (worthShowing(window, around).length === ROOM) {
    return largest ? (await around.elsewhere([largest.host], ROOM)).filter(isNew) : [];
  }
  const met = [...window];
  for (let run = 0; run < MAX_FARM_RUNS; run++) {
    const more = await around.elsewhere([...new Set(met.map(({ host }) => host))], WINDOW);
    met.push(...more);
    if (more.length < WINDOW || worthShowing(met.filter(isNew), around).length === ROOM) break;
  }
  return worthShowing(met.filter(isNew), around);
}

/** The first `ROOM` pages that are neither unwanted nor near-duplicates. */
function worthShowing<Item extends Candidate>(pages: Item[], around: Surroundings<Item>): Item[] {
  const kept: Item[] = [];
  for (const page of pages) {
    const isCopy = ({ evidence }: Item): boolean =>
      isNearDuplicate(evidence.summary.sketch, page.evidence.summary.sketch);
    if (!around.isUnwanted(page) && !kept.some(isCopy) && kept.push(page) === ROOM) break;
  }
  return kept;
}
