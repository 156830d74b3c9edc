import type { PageId } from '../model/mod.js';

/** Once there are this many links between hosts, links within a host are left out, as they are mostly navigation. */
const ENOUGH_LINKS_BETWEEN_HOSTS = 10;
const MAX_ITERATIONS = 200;
const TOLERANCE = 1e-12;

export type Edge = readonly [from: PageId, to: PageId];

/** A page's score in each role is multiplied by these in every iteration. */
export interface PageWeights {
  hub: number;
  authority: number;
}

/** Each map is a vector of length 1. Pages that score 0 are left out. */
export interface HubsAndAuthorities {
  hubs: Map<PageId, number>;
  authorities: Map<PageId, number>;
}

/**
 * Runs Kleinberg's HITS on a neighbourhood. Between hosts, the k links that one host gives a page count 1/k each, so
 * that neither a farm nor a footer on every page makes an authority. The order of the edges does not matter.
 */
export function hubsAndAuthorities(
  edges: readonly Edge[],
  hosts: ReadonlyMap<PageId, string>,
  pageWeights: ReadonlyMap<PageId, PageWeights> = new Map(),
): HubsAndAuthorities {
  const distinct = edges
    .filter(([from, to]) => from !== to && hosts.has(from) && hosts.has(to))
    .sort((a, b) => a[0] - b[0] || a[1] - b[1])
    .filter((edge, i, all) => i === 0 || edge[0] !== all[i - 1][0] || edge[1] !== all[i - 1][1]);
  const between = distinct.filter(([from, to]) => hosts.get(from) !== hosts.get(to));
  const used = between.length >= ENOUGH_LINKS_BETWEEN_HOSTS ? between : distinct;

  const voteKey = ([from, to]: Edge): string =>
    hosts.get(from) === hosts.get(to) ? `${from} ${to}` : `${hosts.get(from)} ${to}`;
  const repeats = new Map<string, number>();
  for (const edge of used) repeats.set(voteKey(edge), (repeats.get(voteKey(edge)) ?? 0) + 1);
  const weights = used.map((edge) => 1 / (repeats.get(voteKey(edge)) ?? 1));
  const ids = [...new Set(used.flat())];
  const places = new Map(ids.map((id, place) => [id, place]));
  const [sources, targets] = [0, 1].map((end) => Uint32Array.from(used, (edge) => places.get(edge[end]) ?? 0));

  const [asHub, asAuthority] = (['hub', 'authority'] as const).map((role) =>
    Float64Array.from(ids, (id) => pageWeights.get(id)?.[role] ?? 1),
  );

  const gather = (scores: Float64Array, from: Uint32Array, to: Uint32Array, factors: Float64Array): Float64Array => {
    const sums = new Float64Array(ids.length);
    for (let edge = 0; edge < from.length; edge++)
      sums[to[edge]] += factors[to[edge]] * weights[edge] * scores[from[edge]];
    const length = Math.sqrt(sums.reduce((sum, score) => sum + score * score, 0));
    return sums.map((score) => score / length);
  };
  let hubs: Float64Array = new Float64Array(ids.length).fill(1);
  let authorities = hubs;
  for (let iteration = 0, moved = true; iteration < MAX_ITERATIONS && moved; iteration++) {
    const before = authorities;
    authorities = gather(hubs, sources, targets, asAuthority);
    hubs = gather(authorities, targets, sources, asHub);
    moved = authorities.some((score, place) => Math.abs(score - before[place]) > TOLERANCE);
  }
  const byId = (scores: Float64Array): Map<PageId, number> =>
    new Map(ids.flatMap((id, place) => (scores[place] > 0 ? [[id, scores[place]] as const] : [])));
  return { hubs: byId(hubs), authorities: byId(authorities) };
}
