import type { Evidence } from '../model/mod.js';
import type { QueryShares } from './signal.js';

/** This is the length of a sentence or two. */
const SPAN_WORDS = 20;

/** Returns the greatest share of the query within 20 words of the text, squared, so that the last word adds the most. */
export function coverage({ bodyPositions }: Evidence, { withParts }: QueryShares): number {
  const words = withParts.filter(({ word }) => bodyPositions[word].length > 0);
  const lists = words.map(({ word }) => bodyPositions[word]);
  const next = words.map(() => 0);
  // No span has more than the words that still have a position.
  let [best, left] = [0, words.reduce((sum, { share }) => sum + share, 0)];
  for (let open = words.length; open > 0 && best < left;) {
    let [first, start] = [0, Infinity];
    for (let i = 0; i < lists.length; i++) {
      if (next[i] < lists[i].length && lists[i][next[i]] < start) start = lists[(first = i)][next[i]];
    }
    let share = 0;
    for (let i = 0; i < lists.length; i++) {
      if (next[i] < lists[i].length && lists[i][next[i]] < start + SPAN_WORDS) share += words[i].share;
    }
    best = Math.max(best, share);
    if (++next[first] === lists[first].length) [open, left] = [open - 1, left - words[first].share];
  }
  return best * best;
}
