import type { PageId } from '../partition.js';
import { ANY_STEMMER, type Clause } from '../query/query.js';
import { evaluate, MAYBE, NO, YES, type Truth } from './formula.js';
import type { List, WordLists } from './list.js';

const UNKNOWN = -1;

/** A page that sorted access has met, and what is known of it. */
export class Candidate {
  matches: Truth = MAYBE;
  /** Its score lies between these two. */
  lower = 0;
  upper = Infinity;
  /** By list: the impact, 0 if the page is not there, or UNKNOWN. */
  private readonly impacts: Int32Array;
  /** The stemmers that the page can have. Lists for other stemmers need no probe. */
  private stemmers = ANY_STEMMER;

  constructor(
    readonly id: PageId,
    lists: number,
  ) {
    this.impacts = new Int32Array(lists).fill(UNKNOWN);
  }

  /** Whether there is nothing more to learn. */
  get resolved(): boolean {
    return this.matches === NO || (this.matches === YES && this.lower === this.upper);
  }

  note(list: List, impact: number): void {
    this.impacts[list.index] = impact;
    if (impact > 0) this.stemmers &= list.term.stemmers;
  }

  /** Takes the word of the page's home: its score, or undefined if it does not match. */
  settle(score: number | undefined): void {
    this.matches = score === undefined ? NO : YES;
    this.lower = this.upper = score ?? 0;
  }

  /** The lists of a word that the page may still turn out to be in. */
  openLists(word: WordLists): List[] {
    return word.lists.filter((list) => this.isOpen(list));
  }

  /** Draws the conclusions from what has been noted, and from how far the lists are read. */
  review(words: WordLists[], clause: Clause): void {
    if (this.resolved) return;
    this.lower = this.upper = 0;
    const has = words.map(({ lists, multiplier }): Truth => {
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

  private isOpen(list: List): boolean {
    return this.impacts[list.index] === UNKNOWN && list.next > 0 && (list.term.stemmers & this.stemmers) !== 0;
  }
}
