import { type KeyTerms, pageCosines, type PageMatrix } from './page-cosines.js';
import { dot, wardPartitions } from './ward.js';

const MAX_TOPICS = 8;
/** This says how closely the pages of a component lie round its mean direction. */
const CONCENTRATION = 25;
const ITERATIONS = 8;
/** Each step keeps this share of the old responsibilities, or two pages could swap components for ever. */
const DAMPING = 0.3;
/** Modularity alone merges small subjects, so each group of `BONUS_PAGES` or more adds this much to it. */
const GROUP_BONUS = 0.004;
const BONUS_PAGES = 3;

/**
 * Groups pages by subject, and returns each group's indexes into `pages`. The groups are in the order of their first
 * pages, and a page that is like no other is in none. The same pages in the same order always give the same groups.
 */
export function topicGroups(pages: readonly KeyTerms[]): number[][] {
  const cosines = pageCosines(pages);
  let best: { groups: number[][]; quality: number } = { groups: [], quality: -Infinity };
  for (const start of wardPartitions(cosines, MAX_TOPICS)) {
    const groups = groupsOf(fitMixture(cosines, start), cosines);
    const quality =
      modularity(groups, cosines) + GROUP_BONUS * groups.filter(({ length }) => length >= BONUS_PAGES).length;
    if (quality > best.quality) best = { groups, quality };
  }
  return best.groups;
}

/**
 * Fits a mixture of von Mises-Fisher distributions, with equal weights, by expectation maximisation. It returns each
 * component's responsibility for each page. A mean direction is a weighted sum of the pages, so cosines are all it needs.
 */
function fitMixture(cosines: PageMatrix, start: number[]): Float64Array[] {
  const responsibilities = Array.from({ length: Math.max(...start) + 1 }, (_, component) =>
    Float64Array.from(start, (group) => Number(group === component)),
  );
  for (let iteration = 0; iteration < ITERATIONS; iteration++) {
    const likelihoods = responsibilities.map((shares) => likelihoodsUnder(shares, cosines));
    for (let page = 0; page < start.length; page++) {
      let total = 0;
      for (const likelihood of likelihoods) total += likelihood[page];
      for (let component = 0; component < likelihoods.length; component++) {
        const shares = responsibilities[component];
        shares[page] = DAMPING * shares[page] + ((1 - DAMPING) * likelihoods[component][page]) / total;
      }
    }
  }
  return responsibilities;
}

/**
 * Estimates a component's mean direction from its shares of the pages, and returns each page's likelihood under it. The
 * page itself is left out of that mean: among so few pages, it would otherwise stay wherever it started.
 */
function likelihoodsUnder(shares: Float64Array, cosines: PageMatrix): Float64Array {
  const products = new Float64Array(shares.length);
  for (let page = 0; page < shares.length; page++) products[page] = dot(cosines[page], shares);
  const squaredLength = dot(shares, products) + dot(shares, shares);
  for (let page = 0; page < shares.length; page++) {
    const withoutPage = squaredLength - shares[page] * (2 * products[page] + shares[page]);
    products[page] = Math.exp((CONCENTRATION * products[page]) / Math.sqrt(Math.max(1e-9, withoutPage)));
  }
  return products;
}

function groupsOf(responsibilities: Float64Array[], cosines: PageMatrix): number[][] {
  const groups = responsibilities.map((): number[] => []);
  cosines.forEach((row, page) => {
    const shares = responsibilities.map((component) => component[page]);
    if (row.some((cosine) => cosine > 0)) groups[shares.indexOf(Math.max(...shares))].push(page);
  });
  return groups.filter(({ length }) => length > 1).sort((a, b) => a[0] - b[0]);
}

/** Returns the share of all similarity that lies within the groups, less the share that chance would put there. */
function modularity(groups: number[][], cosines: PageMatrix): number {
  const degrees = cosines.map((row) => row.reduce((sum, cosine) => sum + cosine, 0));
  const total = degrees.reduce((sum, degree) => sum + degree, 0);
  return groups.reduce((sum, group) => {
    let [within, degree] = [0, 0];
    for (const page of group) {
      degree += degrees[page];
      for (const other of group) within += cosines[page][other];
    }
    return sum + within / total - (degree / total) ** 2;
  }, 0);
}
