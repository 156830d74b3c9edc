import { densestSpan, type WeightedSpan } from './densest-span.js';
import { isHeading, type TextUnit } from './sentences.js';
import type { WordMatch } from './word-finder.js';

const MAX_CODE_LINES = 8;
const LABEL_CHARS = 10;

/** A run holds the indexes of its first and its last unit. */
export type UnitRun = [first: number, last: number];

/** Chooses the consecutive sentences or lines of code that make a snippet. */
export class UnitRuns {
  constructor(
    private readonly units: readonly TextUnit[],
    /** These say whether the first and the last unit may be only a part of one. */
    private readonly isCut: { before: boolean; after: boolean },
    private readonly maxChars: number,
    private readonly usualChars: number,
  ) {}

  fits(first: number, last: number, chars = this.maxChars): boolean {
    const { units, isCut } = this;
    if (first < Number(isCut.before) || last >= units.length - Number(isCut.after)) return false;
    let codeLines = 0;
    for (let i = first; i <= last; i++) codeLines += Number(units[i].block.kind === 'code');
    return units[last].end - units[first].start <= chars && codeLines <= MAX_CODE_LINES;
  }

  /** Returns the run that starts with this unit, or undefined if the unit is too long or not whole. */
  from(first: number): UnitRun | undefined {
    return this.fits(first, first) ? this.widened(first, first) : undefined;
  }

  /** Returns the run that has the most of a span's weight, or undefined if none has over half of it. */
  densest(span: WeightedSpan, matches: readonly WordMatch[], weights: readonly number[]): UnitRun | undefined {
    const { units } = this;
    let best: UnitRun | undefined;
    let most = span.weight / 2;
    for (let first = 0; first < units.length && units[first].start < span.end && most < span.weight; first++) {
      if (units[first].end <= span.start || !this.fits(first, first)) continue;
      let last = first;
      while (units[last].end < span.end && this.fits(first, last + 1)) last++;
      const within = matches.filter(({ start }) => start >= units[first].start && start < units[last].end);
      const { weight } = densestSpan(within, weights, Infinity, 0);
      if (weight > most) [best, most] = [[first, last], weight];
    }
    return best && this.widened(...best);
  }

  /** Tells whether a unit is a word or two in a paragraph of their own, such as `Note`, that only announce what follows. */
  private isLabel(index: number): boolean {
    const { start, end, block } = this.units[index];
    const isDescription = isHeading(this.units[index - 1].block);
    return (
      block.kind === 'paragraph' &&
      !isDescription &&
      end === block.end &&
      block.end - block.start <= LABEL_CHARS &&
      start === block.start
    );
  }

  /** Adds the term that the run describes, or the start of its code with the sentence before, and then what follows. */
  private widened(first: number, last: number): UnitRun {
    const { units } = this;
    const leadsIn = (i: number): boolean =>
      units[i].block.kind === 'term' || (units[i + 1].block.kind === 'code' && !isHeading(units[i].block));
    const goesOn = (i: number): boolean => {
      const isNeeded = isHeading(units[i - 1].block) || units[i].block.kind === 'code';
      const startsSection = isHeading(units[i].block) && !isHeading(units[i - 1].block);
      return !startsSection && this.fits(first, i, isNeeded ? this.maxChars : this.usualChars);
    };
    while (first > 0 && leadsIn(first - 1) && this.fits(first - 1, last, this.usualChars)) first--;
    const answered = last;
    while (last + 1 < units.length && goesOn(last + 1)) last++;
    if (last > answered && this.isLabel(last)) last--;
    return [first, last];
  }
}
