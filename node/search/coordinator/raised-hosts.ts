import { type Hit, MAX_HITS } from '../../../index/mod.js';
import { hostsOf } from './graph.js';
import type { MatchMode, Retrieval } from './retrieval.js';

/** This many pages of the hosts with about the same weight may join the window. */
const PAGES_PER_BAND = 10;
/** Only this many hosts, those raised most, are looked for by name. */
const MAX_NAMED_HOSTS = 256;

export interface RaisedHosts {
  /** These are the hosts whose weight is above 1, the highest first. */
  raised: readonly { host: string; weight: number }[];
  weightOf(host: string): number;
}

/**
 * Finds matches on the hosts that the operator has raised, which may lie far below the rerank window. No peer hears of
 * those hosts: they are named only to this node's own index, and picked from the peers' best `MAX_HITS` matches.
 * `floor` is the score with which a page enters the window.
 */
export async function raisedHits(from: Retrieval, match: MatchMode, hosts: RaisedHosts, floor: number): Promise<Hit[]> {
  const { raised } = hosts;
  if (raised.length === 0) return [];
  const held = from.corpus.held();
  const canRise = ({ score }: Hit): boolean => score * raised[0].weight > floor;
  // A host that is raised a little must not take the places of one that is raised a lot.
  const bands = new Map<number, string[]>();
  for (const { host, weight } of raised.slice(0, MAX_NAMED_HOSTS)) {
    bands.set(bandOf(weight), [...(bands.get(bandOf(weight)) ?? []), host]);
  }
  const here = await Promise.all(
    [...bands.values()].map((names) => from.topOn(match, names, PAGES_PER_BAND, held.pages)),
  );
  if (held.isWhole && raised.length <= MAX_NAMED_HOSTS) return here.flat().filter(canRise);

  const deep = (await from.top(match, MAX_HITS, 'further hits')).ranking.hits.filter(canRise);
  const known = await hostsOf(
    from.corpus,
    deep.map(({ id }) => id),
  );
  const taken = new Map<number, number>();
  const elsewhere = deep.filter(({ id }) => {
    const weight = known.has(id) ? hosts.weightOf(known.get(id)!) : 1;
    const count = (taken.get(bandOf(weight)) ?? 0) + 1;
    if (weight > 1) taken.set(bandOf(weight), count);
    return weight > 1 && count <= PAGES_PER_BAND;
  });
  return [...new Map([...here.flat().filter(canRise), ...elsewhere].map((hit) => [hit.id, hit])).values()];
}

function bandOf(weight: number): number {
  return Math.ceil(Math.log2(weight));
}
