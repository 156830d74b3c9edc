import { type Clause, isAmong, type SearchField, someLeaf, TITLE, URL_PATH } from '../model/mod.js';
import { NO_SLOT, type PageTable } from './page-table.js';
import { POSITIONED_FIELDS } from './posting.js';
import type { ScoredList } from './scored-list.js';
import { addSlot, type SlotSet } from './slot-set.js';
import type { WordReader } from './word-reader.js';

type ClauseOf<Kind> = Extract<Clause, { kind: Kind }>;
const FIELD_NUMBERS = { title: TITLE, url: URL_PATH };

/** Decides which pages match a clause. It works on bit sets, and checks single pages only where positions matter. */
export class ClauseMatcher {
  private readonly readers: WordReader[] = [];
  private readonly fieldLists = { title: [] as ScoredList[], url: [] as ScoredList[] };

  constructor(
    private readonly table: PageTable,
    private readonly lists: ScoredList[],
    private readonly openFieldList: (word: number, field: number) => ScoredList,
    private readonly openReader: (word: number) => WordReader,
  ) {}

  /** Returns the pages of `scope` that may match, and those among them that only positions can decide. */
  candidates(clause: Clause, scope: SlotSet): { possible: SlotSet; unconfirmed?: SlotSet } {
    const possible = this.bound(clause, true);
    for (let i = 0; i < scope.length; i++) possible[i] &= scope[i];
    if (!someLeaf(clause, ({ kind }) => kind === 'phrase')) return { possible };
    return { possible, unconfirmed: this.bound(clause, false).map((certain, i) => possible[i] & ~certain) };
  }

  matches(clause: Clause, slot: number): boolean {
    switch (clause.kind) {
      case 'word':
        return this.listOf(clause.word, clause.field).impactOf(slot) > 0;
      case 'phrase':
        return this.hasPhraseAt(clause, slot);
      case 'and':
        return clause.clauses.every((part) => this.matches(part, slot));
      case 'or':
        return clause.clauses.some((part) => this.matches(part, slot));
      case 'not':
        return !this.matches(clause.clause, slot);
      case 'dated':
        return isDated(clause, this.table.days[slot]);
      case 'among':
        return isAmong(clause, this.table.ids[slot]);
    }
  }

  /** Returns a superset of the matching slots if `upper` is set, or else a subset. Only live slots' bits are valid. */
  private bound(clause: Clause, upper: boolean): SlotSet {
    const set = new Int32Array(this.table.windows);
    this.addBound(set, clause, upper);
    return set;
  }

  private addBound(set: SlotSet, clause: Clause, upper: boolean): void {
    switch (clause.kind) {
      case 'word':
        return this.listOf(clause.word, clause.field).addTo(set);
      case 'phrase': {
        const clauses = clause.words.map((word): Clause => ({ kind: 'word', word, field: clause.field }));
        return upper ? this.addBound(set, { kind: 'and', clauses }, upper) : undefined;
      }
      case 'and': {
        const all = new Int32Array(set.length).fill(-1);
        const one = new Int32Array(set.length);
        for (const part of clause.clauses) {
          this.addBound(one.fill(0), part, upper);
          for (let i = 0; i < all.length; i++) all[i] &= one[i];
        }
        for (let i = 0; i < set.length; i++) set[i] |= all[i];
        return;
      }
      case 'or':
        for (const part of clause.clauses) this.addBound(set, part, upper);
        return;
      case 'not': {
        const excluded = this.bound(clause.clause, !upper);
        for (let i = 0; i < set.length; i++) set[i] |= ~excluded[i];
        return;
      }
      case 'dated':
        for (let slot = 0; slot < 32 * set.length; slot++)
          if (isDated(clause, this.table.days[slot])) addSlot(set, slot);
        return;
      case 'among':
        for (const id of clause.ids) {
          const slot = this.table.slotOf(id);
          if (slot !== NO_SLOT) addSlot(set, slot);
        }
    }
  }

  private listOf(word: number, field: SearchField | undefined): ScoredList {
    if (field === undefined) return this.lists[word];
    return (this.fieldLists[field][word] ??= this.openFieldList(word, FIELD_NUMBERS[field]));
  }

  private hasPhraseAt({ words, offsets, field }: ClauseOf<'phrase'>, slot: number): boolean {
    if (words.some((word) => this.listOf(word, field).impactOf(slot) === 0)) return false;
    return (field === undefined ? POSITIONED_FIELDS : [FIELD_NUMBERS[field]]).some((within) => {
      let starts: number[] | undefined;
      for (let i = 0; i < words.length && starts?.length !== 0; i++) {
        const positions = (this.readers[words[i]] ??= this.openReader(words[i])).own(slot).positions[within];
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

function isDated({ from, to }: ClauseOf<'dated'>, day: number): boolean {
  return day !== 0 && day >= from && day <= to;
}
