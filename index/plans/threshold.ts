import { cutAtEnds, cutBelow, type ListCut } from './cut.js';
import { MAYBE, needsHome } from './formula.js';
import type { AccessRound, ListScan, RandomAccess } from './list-scan.js';
import type { SortedAccess, WordLists } from './list-state.js';
import type { PlanOutcome } from './plan.js';

const MAX_ROUNDS = 5;
/** A deepening round reads this many times as many postings as all rounds before it. */
const GROWTH = 2;
/** The only deepening round before a semi-join reads at least this share of the semi-join's postings. */
const SAMPLE = 0.1;
/** The cut is made early if it costs at most this many times the postings read so far. */
const EARLY_CUT = 3;
/** If lists of at most this many times k postings hold every match, they are read to the end at once (a semi-join). */
const SEMI_JOIN = 6;
/** Fewer random accesses than this cost less than the wait for another round. */
const WORTH_A_ROUND = 200;
/** While lists are still being read, this many times k of the best pages are resolved at once to raise the threshold. */
const EAGER = 2;
/** Beyond these limits, asking every home is cheaper. */
const MAX_CUT = 16_384;
const MAX_CHECKS = 4096;
/** This many extra postings are read of each list, for ties and for a word whose best pages are in its short lists. */
const SPARE = 4;

/**
 * Runs the threshold algorithm (Fagin, Lotem and Naor, 2001) in at most five rounds. The first reads the lists' heads
 * and outlines. Each later one makes the random accesses that are due and reads deeper, until by the fourth it cuts the
 * lists where no unseen page can reach the top k. The last resolves the pages seen.
 *
 * `--explain` names the rounds so:
 * - `heads` reads about k postings of the cover, and each list's outline.
 * - `deeper` reads part of the way to the cheapest cut, to raise the k-th score first.
 * - `cut` reads each list down to a level, chosen from the outlines so that the levels sum to less than the k-th score.
 * - `semi-join` reads the cover to its end, when that is cheaper than a cut.
 * - `resolve` makes the random accesses that are left, for the weightiest words first while rounds remain.
 */
export async function threshold(scan: ListScan): Promise<PlanOutcome> {
  while (!scan.topKSeen || scan.pending.length > 0) {
    const step = nextStep(scan, MAX_ROUNDS - scan.rounds);
    if (step === undefined) return scan.handover(`no cheap answer within ${MAX_ROUNDS} rounds`);
    const failure = await scan.run(step.label, step);
    if (failure) return scan.handover(failure);
  }
  return scan.finish();
}

type ThresholdRound = AccessRound & { label: string };

function nextStep(scan: ListScan, roundsLeft: number): ThresholdRound | undefined {
  if (roundsLeft === MAX_ROUNDS) return { ...heads(scan), probes: [], checks: [] };
  if (roundsLeft === 0) return undefined;
  const lookups = randomAccess(scan, roundsLeft);
  if (lookups.checks.length > MAX_CHECKS) return undefined;
  if (scan.topKSeen) return { label: 'resolve', reads: [], ...lookups };
  if (roundsLeft === 1) return undefined;

  const semiJoin = cutAtEnds(scan.cover);
  const byScore = scan.threshold > 0 ? cutBelow(scan.words, scan.threshold) : undefined;
  const cut = byScore && byScore.postings < semiJoin.postings ? byScore : semiJoin;
  const read = Math.max(scan.k, scan.postingsRead);
  // With two or more words to probe, a semi-join leaves two rounds for it: most pages drop out at the first word.
  const staged = cut === semiJoin && scan.words.filter((word) => word.unread > 0 && !cut.levels.has(word)).length > 1;
  if (roundsLeft > (staged ? 3 : 2) && cut.postings > EARLY_CUT * read) {
    const postings = Math.max(GROWTH * read, staged ? SAMPLE * cut.postings : 0);
    return { label: 'deeper', reads: towards(cut, postings), ...lookups };
  }
  if (cut.postings > (needsHome(scan.query.clause) ? MAX_CHECKS : MAX_CUT)) return undefined;
  return { label: cut === semiJoin ? 'semi-join' : 'cut', reads: readsOf(cut), ...lookups };
}

/** Plans the first round. It reads the heads of the cover's lists, deeper for heavier words, and outlines of all. */
function heads(scan: ListScan): { label: string; reads: SortedAccess[] } {
  const { cover, k } = scan;
  const semiJoin = cutAtEnds(cover);
  if (semiJoin.postings <= SEMI_JOIN * k && cover.length < scan.words.length) {
    return { label: 'semi-join', reads: readsOf(semiJoin) };
  }
  const weightiest = Math.max(0, ...cover.filter((word) => word.unread >= k).map((word) => word.multiplier));
  const depthOf = (word: WordLists): number => {
    if (!cover.includes(word)) return 0;
    return word.multiplier >= weightiest ? k : (k * word.multiplier) / weightiest;
  };
  const reads = scan.words
    .filter((word) => word.multiplier > 0 || cover.includes(word))
    .flatMap((word) =>
      word.lists.map((list) => {
        const share = (depthOf(word) * list.unread) / word.unread;
        return { list, count: share > 0 ? Math.ceil(share) + SPARE : 0, floor: 0, outline: true };
      }),
    );
  return { label: 'heads', reads };
}

function readsOf(cut: ListCut): SortedAccess[] {
  return [...cut.levels].flatMap(([word, level]) =>
    word.lists.filter((list) => list.next > level).map((list) => list.readDownTo(level)),
  );
}

/** Reads only the first `postings` of a cut. They raise the threshold, which makes the rest of the cut cheaper. */
function towards(cut: ListCut, postings: number): SortedAccess[] {
  return readsOf(cut).map((read) => ({
    ...read,
    count: Math.ceil((read.list.estimateAbove(read.floor) * postings) / cut.postings),
  }));
}

function randomAccess(scan: ListScan, roundsLeft: number): Pick<AccessRound, 'probes' | 'checks'> {
  const atHomes = needsHome(scan.query.clause);
  const all = scan.pending.map((page) => ({ page, words: scan.unknownWords(page) }));
  // A page's home settles everything about it at once, which the last round needs.
  const forHome = ({ page, words }: RandomAccess): boolean =>
    words.length === 0 || (roundsLeft === 1 && atHomes && page.matches === MAYBE);
  const checks = all.filter(forHome).map(({ page }) => page);
  const probes = all.filter((probe) => !forHome(probe));
  if (roundsLeft === 1) return { probes, checks };

  const stages = roundsLeft - (atHomes ? 1 : 0);
  const eager = eagerCount(scan, probes);
  return {
    probes: probes.map((probe, i) => (i < eager ? probe : firstStage(probe, stages))),
    checks: checks.slice(0, Math.min(MAX_CHECKS, scan.k * 2 ** (MAX_ROUNDS - roundsLeft))),
  };
}

/** Returns how many of the best pages get all their probes now. The others get theirs in stages. */
function eagerCount(scan: ListScan, probes: RandomAccess[]): number {
  if (!scan.topKSeen) return scan.threshold > 0 ? EAGER * scan.k : probes.length;
  return probes.reduce((sum, { words }) => sum + words.length, 0) > WORTH_A_ROUND ? 0 : probes.length;
}

/** Probes the words that can add most first, since a page that lacks one usually drops out and needs no more probes. */
function firstStage({ page, words }: RandomAccess, stages: number): RandomAccess {
  const byWeight = words.toSorted((a, b) => b.multiplier * b.next - a.multiplier * a.next);
  return { page, words: byWeight.slice(0, Math.ceil(words.length / stages)) };
}
