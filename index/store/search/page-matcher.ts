import { type Clause, isAmong, type SearchField, TITLE, URL_PATH, type WeightedQuery } from '../../model/mod.js';
import { POSITIONED_FIELDS } from '../postings/posting.js';
import type { SegmentView, Snapshot } from './snapshot.js';
import { WordReader } from './word-reader.js';
import type { WorkMeter } from './work.js';

export type ClauseOf<Kind> = Extract<Clause, { kind: Kind }>;
export const FIELD_NUMBERS: Record<SearchField, number> = { title: TITLE, url: URL_PATH };

/** Matches and scores one page at a time. It is the only reader of positions in a search for the top k. */
export class PageMatcher {
  private readonly readers: WordReader[] = [];

  constructor(
    private readonly snapshot: Snapshot,
    private readonly query: WeightedQuery,
    private readonly meter: WorkMeter,
  ) {}

  score(view: SegmentView, ordinal: number): number {
    const { words, averages } = this.query;
    return words.reduce(
      (sum, { multiplier }, word) =>
        multiplier === 0 ? sum : sum + multiplier * this.reader(word).moveTo(view, ordinal).impact(averages),
      0,
    );
  }

  matches(view: SegmentView, ordinal: number, clause: Clause = this.query.clause): boolean {
    this.meter.done += 2;
    switch (clause.kind) {
      case 'word': {
        const reader = this.reader(clause.word).moveTo(view, ordinal);
        return clause.field === undefined ? reader.isPresent : reader.count(FIELD_NUMBERS[clause.field]) > 0;
      }
      case 'phrase':
        return this.hasPhrase(view, ordinal, clause);
      case 'and':
        return clause.clauses.every((part) => this.matches(view, ordinal, part));
      case 'or':
        return clause.clauses.some((part) => this.matches(view, ordinal, part));
      case 'not':
        return !this.matches(view, ordinal, clause.clause);
      case 'dated':
        return isDated(clause, view.columns.days[ordinal]);
      case 'among':
        return isAmong(clause, view.columns.ids[ordinal]);
    }
  }

  private reader(word: number): WordReader {
    return (this.readers[word] ??= new WordReader(this.snapshot, this.query.words[word].terms, this.meter));
  }

  private hasPhrase(view: SegmentView, ordinal: number, { words, offsets, field }: ClauseOf<'phrase'>): boolean {
    return (field === undefined ? POSITIONED_FIELDS : [FIELD_NUMBERS[field]]).some((within) => {
      let starts: number[] | undefined;
      for (let i = 0; i < words.length && starts?.length !== 0; i++) {
        const positions = this.reader(words[i]).moveTo(view, ordinal).positions(within);
        this.meter.done += 5 + (positions.length >> 1);
        starts = starts === undefined ? positions : followedBy(starts, positions, offsets[i] - offsets[0]);
      }
      return starts === undefined || starts.length > 0;
    });
  }
}

/** Keeps the starts that have one of `positions` exactly `offset` after them. Both lists must ascend. */
function followedBy(starts: number[], positions: number[], offset: number): number[] {
  let at = 0;
  return starts.filter((start) => {
    while (at < positions.length && positions[at] < start + offset) at++;
    return at < positions.length && positions[at] === start + offset;
  });
}

export function isDated({ from, to }: ClauseOf<'dated'>, day: number): boolean {
  return day !== 0 && day >= from && day <= to;
}
