import { ANY_STEMMER, type Clause, type PageId } from '../model/mod.js';
import { evaluate, type KleeneValue, MAYBE, NO, YES } from './formula.js';
import type { ListState, WordLists } from './list-state.js';

const UNKNOWN = -1;

/** Holds what is known so far of a page that sorted access has seen. */
export class SeenPage {
  matches: KleeneValue = MAYBE;
  /** The page's score lies between `lower` and `upper`. */
  lower = 0;
  upper = Infinity;
  /** For each list, this holds the page's impact, 0 if the page is not in it, or UNKNOWN. */
  private readonly impacts: Int32Array;
  /** The page can have only these stemmers. Lists for other stemmers need no probe. */
  private stemmers = ANY_STEMMER;

  constructor(
    readonly id: PageId,
    lists: number,
  ) {
    this.impacts = new Int32Array(lists).fill(UNKNOWN);
  }

  /** Tells whether the page is known not to match, or known to match with an exact score. */
  get resolved(): boolean {
    return this.matches === NO || (this.matches === YES && this.lower === this.upper);
  }

  recordImpact(list: ListState, impact: number): void {
    this.impacts[list.index] = impact;
    if (impact > 0) this.stemmers &= list.term.stemmers;
  }

  /** Records the answer of the page's home: its score, or undefined if it does not match. */
  recordScore(score: number | undefined): void {
    this.matches = score === undefined ? NO : YES;
    this.lower = this.upper = score ?? 0;
  }

  /** Returns those of a word's lists that the page may still turn out to be in. */
  openLists(word: WordLists): ListState[] {
    return word.lists.filter((list) => this.isOpen(list));
  }

  /** Recomputes the bounds and `matches` from the known impacts and from how far each list has been read. */
  updateBounds(words: WordLists[], clause: Clause): void {
    if (this.resolved) return;
    this.lower = this.upper = 0;
    const has = words.map(({ lists, multiplier }): KleeneValue => {
      let known = 0;
      let possible = 0;
      for (const list of lists) {
        known = Math.max(known, this.impacts[list.index]);
        if (this.isOpen(list)) possible = Math.max(possible, list.next);
      }
      this.lower += multiplier * known;
      this.upper += multiplier * (known || possible);
      if (known > 0) return YES;
      return possible > 0 ? MAYBE : NO;
    });
    this.matches = evaluate(clause, (word) => has[word], this.id);
  }

  private isOpen(list: ListState): boolean {
    return this.impacts[list.index] === UNKNOWN && list.next > 0 && (list.term.stemmers & this.stemmers) !== 0;
  }
}
