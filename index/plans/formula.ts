import { type Clause, isAmong, type PageId, someLeaf } from '../model/mod.js';

/** These are the three truth values of Kleene's logic, ordered so that "and" is the minimum and "or" the maximum. */
export const NO = 0;
export const MAYBE = 1;
export const YES = 2;
export type KleeneValue = typeof NO | typeof MAYBE | typeof YES;

const OPPOSITE = [YES, MAYBE, NO] as const;

/**
 * Evaluates a clause from which words a page has. Positions, fields and dates are known only at the page's home, so
 * they give at best MAYBE. Without an `id`, the result holds for any page with those words.
 */
export function evaluate(clause: Clause, has: (word: number) => KleeneValue, id?: PageId): KleeneValue {
  switch (clause.kind) {
    case 'word': {
      const truth = has(clause.word);
      return clause.field !== undefined && truth === YES ? MAYBE : truth;
    }
    case 'phrase':
      return clause.words.some((word) => has(word) === NO) ? NO : MAYBE;
    case 'and':
    case 'or': {
      const decisive = clause.kind === 'and' ? NO : YES;
      let result: KleeneValue = OPPOSITE[decisive];
      for (const child of clause.clauses) {
        const truth = evaluate(child, has, id);
        if (truth === decisive) return truth;
        if (truth === MAYBE) result = truth;
      }
      return result;
    }
    case 'not':
      return OPPOSITE[evaluate(clause.clause, has, id)];
    case 'dated':
      return MAYBE;
    case 'among':
      if (id === undefined) return clause.ids.length > 0 ? MAYBE : NO;
      return isAmong(clause, id) ? YES : NO;
  }
}

/** Tells whether knowing a page's words may leave the clause undecided. */
export function needsHome(clause: Clause): boolean {
  return someLeaf(clause, (leaf) => (leaf.kind === 'word' ? leaf.field !== undefined : leaf.kind !== 'among'));
}

/**
 * Finds a cover: a cheap set of words of which every matching page has at least one. It takes the rarest word of an
 * "and" and all those of an "or". Returns undefined if a page can match with none of the words.
 */
export function findCover(clause: Clause, cost: (word: number) => number): number[] | undefined {
  const total = (words: number[]): number => words.reduce((sum, word) => sum + cost(word), 0);

  /** Returns words whose absence makes `part` false, or makes it true if `negated` is set. */
  const cover = (part: Clause, negated: boolean): number[] | undefined => {
    switch (part.kind) {
      case 'word':
        return negated ? undefined : [part.word];
      case 'phrase':
        return negated ? undefined : cheapest(part.words.map((word) => [word]));
      case 'and':
      case 'or': {
        const covers = part.clauses.map((child) => cover(child, negated));
        const found = covers.filter((words) => words !== undefined);
        if ((part.kind === 'and') !== negated) return cheapest(found);
        return found.length === covers.length ? [...new Set(found.flat())] : undefined;
      }
      case 'not':
        return cover(part.clause, !negated);
      case 'dated':
        return undefined;
      case 'among':
        return part.ids.length === 0 && !negated ? [] : undefined;
    }
  };
  const cheapest = (covers: number[][]): number[] | undefined => covers.toSorted((a, b) => total(a) - total(b)).at(0);

  return cover(clause, false);
}

/** Returns the least and the most pages that can match, given how many have each word. */
export function matchRange(clause: Clause, frequencies: number[], pages: number): [number, number] {
  switch (clause.kind) {
    case 'word':
      return [clause.field === undefined ? frequencies[clause.word] : 0, frequencies[clause.word]];
    case 'phrase':
    case 'dated':
    case 'among':
      return [0, pages];
    case 'not': {
      const [least, most] = matchRange(clause.clause, frequencies, pages);
      return [Math.max(0, pages - most), Math.max(0, pages - least)];
    }
    case 'and':
      return clause.clauses
        .map((child) => matchRange(child, frequencies, pages))
        .reduce((a, b) => [Math.max(0, a[0] + b[0] - pages), Math.min(a[1], b[1])], [pages, pages]);
    case 'or':
      return clause.clauses
        .map((child) => matchRange(child, frequencies, pages))
        .reduce((a, b) => [Math.max(a[0], b[0]), Math.min(pages, a[1] + b[1])], [0, 0]);
  }
}
