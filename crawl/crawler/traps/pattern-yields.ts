import { hashText } from '../../read/hash-text.js';
import { type FetchYield, MAX_YIELDS } from '../state/pattern-record.js';
import { isDocumentId, type UrlPattern, type UrlVariable } from './url-pattern.js';

/** A variable is given up after this many barren fetches in a row, and after more for each useful one before. */
const PATIENCE = { least: 15, perUseful: 3, most: 150 };
/** A sign-in form, a token or a way back seldom hides a real page, so such a fetch counts this many times. */
const STRONG_EVIDENCE = 3;
/** A calendar has empty stretches between its events, and open articles lie among those that are for members. */
const WEAK_EVIDENCE = 0.5;
/** From this many barren fetches in a row, a variable's URLs wait until all others have been fetched. */
const SUSPICION = 2;
/** Each set of up to this many variables is tried, whatever is known about its members. */
const MAX_TRIED_SET = 3;
const MAX_KEY_LENGTH = 100;

/** `sign-in` is a login form at its own address, and `locked` is one in place of a page. */
export type FetchVerdict = 'useful' | 'barren' | 'sign-in' | 'locked';

type YieldTable = Record<string, FetchYield>;

function isExhausted(counts: FetchYield | undefined): boolean {
  if (!counts) return false;
  return counts.barren >= Math.min(PATIENCE.most, PATIENCE.least + PATIENCE.perUseful * counts.useful);
}

/** Tells whether most of what a pattern's fetches have shown speaks against it. */
export function isSuspect(yields: YieldTable): boolean {
  const all = Object.values(yields);
  return all.some(({ barren }) => barren >= SUSPICION) && all.every(({ useful }) => useful < PATIENCE.least);
}

function hashOf(variables: UrlVariable[]): number {
  return hashText(`v${[...new Set(variables.map(({ name, value }) => `${name}=${value}`))].sort().join('&')}`);
}

/** Every key starts with a sign, so none is the name of an object's own property. */
function entry(table: YieldTable, key: string): FetchYield | undefined {
  return table[key.slice(0, MAX_KEY_LENGTH)] as FetchYield | undefined;
}

function update(table: YieldTable, whole: string, useful: boolean, weight: number): void {
  const key = whole.slice(0, MAX_KEY_LENGTH);
  const before = entry(table, key) ?? { useful: 0, barren: 0 };
  // An object keeps its keys in the order of insertion, so the first is the one that was updated longest ago.
  delete table[key];
  table[key] = useful ? { useful: before.useful + 1, barren: 0 } : { ...before, barren: before.barren + weight };
  for (const oldest of Object.keys(table).slice(0, -MAX_YIELDS)) delete table[oldest];
}

/**
 * Judges one URL by the yields of its pattern, and adds its fetch to them. New values of a variable are judged apart
 * from known values in a new combination: `page=9` may be worth a fetch while `page=2&colour=red` is not.
 *
 * The known values of one parameter are judged together, so a wiki's `action=edit` is not learnt where `action=history`
 * is useful.
 */
export class PatternYields {
  private readonly variables: UrlVariable[];
  private readonly unseen: Set<number>;

  constructor(
    private readonly pattern: UrlPattern,
    private readonly own: YieldTable,
    private readonly families: YieldTable,
    private readonly unseenOf: (hashes: number[]) => Set<number>,
  ) {
    this.variables = pattern.variables;
    this.unseen = unseenOf(this.hashes());
  }

  /** Returns the hashes to remember of the URL: of its values, each alone, all together, and all but some. */
  hashes(): number[] {
    const { variables } = this;
    const lessOne = variables.map((left) => variables.filter((other) => other !== left));
    const lessTokens = variables.filter(({ kind }) => kind === 'plain');
    const sets = this.pattern.combined ? [] : [variables, lessTokens, ...lessOne];
    return [...variables.map((each) => this.valueHash(each)), ...sets.map(hashOf)];
  }

  hasOnlyKnownValues(): boolean {
    return !this.variables.some((each) => this.isNew(each));
  }

  /** Tells whether the last fetches of one of the URL's variables were barren here, or at the host's other patterns. */
  suspicion(): 'own' | 'family' | undefined {
    if (this.variables.some(({ family }) => isExhausted(entry(this.families, family)))) return 'family';
    const isFailing = (each: UrlVariable): boolean => (entry(this.own, this.keyOf(each))?.barren ?? 0) >= SUSPICION;
    return this.variables.some(isFailing) ? 'own' : undefined;
  }

  /** Returns the variables that make the URL not worth a fetch: they bring nothing, and the rest of it was fetched. */
  futileVariables(): UrlVariable[] {
    const barren = this.variables.filter((each) => this.isBarren(each));
    if (this.pattern.combined) return this.hasOnlyKnownValues() && !this.isSetPromising() ? barren : [];
    const fresh = barren.filter((each) => this.isNew(each));
    if (fresh.length > 0 && this.wasFetchedWithout(fresh)) return fresh;
    return barren.length > 0 && this.wasFetchedWithout(barren) && !this.isSetPromising() ? barren : [];
  }

  /** Takes the URL's values for new ones, as they were when it was first fetched. */
  forgetValues(): void {
    for (const each of this.variables) this.unseen.add(this.valueHash(each));
  }

  /** Counts a fetch. Returns whether it has ended a run of barren ones. */
  count(verdict: FetchVerdict): boolean {
    const useful = verdict === 'useful';
    const causes = this.causes(useful);
    const keys = new Map(causes.map((each) => [this.keyOf(each), each]));
    const endsRun = useful && [...keys.keys(), this.setKey()].some((key) => Boolean(entry(this.own, key)?.barren));
    for (const [key, { kind, family }] of keys) {
      const weight = this.weightOf(verdict, kind);
      update(this.own, key, useful, weight);
      if (!this.pattern.combined) update(this.families, family, useful, weight);
    }
    if (useful || !causes.some((each) => this.isNew(each))) update(this.own, this.setKey(), useful, 1);
    return endsRun;
  }

  private weightOf(verdict: FetchVerdict, kind: UrlVariable['kind']): number {
    if (verdict === 'sign-in' || kind === 'address') return STRONG_EVIDENCE;
    if (verdict === 'locked') return WEAK_EVIDENCE;
    if (kind === 'token' && !isDocumentId(this.pattern)) return STRONG_EVIDENCE;
    return this.pattern.dated ? WEAK_EVIDENCE : 1;
  }

  /** Returns the variables in which the URL differs from one that was fetched, as those explain the outcome. */
  private causes(useful: boolean): UrlVariable[] {
    const { variables } = this;
    const differing = this.pattern.combined ? variables : variables.filter((each) => this.wasFetchedWithout([each]));
    const fresh = (differing.length > 0 ? differing : variables).filter((each) => this.isNew(each));
    if (differing.length === 0) return fresh.filter(({ kind }) => !useful || kind === 'plain');
    const tokens = fresh.filter(({ kind }) => kind !== 'plain');
    if (!useful && tokens.length > 0) return tokens;
    return fresh.length > 0 ? fresh : differing;
  }

  /** What a family has shown holds for a pattern once one fetch has borne it out there. */
  private isBarren(variable: UrlVariable): boolean {
    const own = entry(this.own, this.keyOf(variable));
    return isExhausted(own) || (own?.useful === 0 && isExhausted(entry(this.families, variable.family)));
  }

  /** Two variables may matter together, as a category and a page do, though each has been barren beside a third. */
  private isSetPromising(): boolean {
    const counts = entry(this.own, this.setKey());
    const names = new Set(this.variables.map(({ name }) => name));
    // Several values of one parameter are boxes that were ticked. The pieces of a path all have one name.
    const isTicked = !this.pattern.combined && names.size < this.variables.length;
    if (!counts) return this.variables.length <= MAX_TRIED_SET && !isTicked;
    return counts.barren < Math.min(PATIENCE.most, PATIENCE.perUseful * counts.useful);
  }

  private wasFetchedWithout(left: UrlVariable[]): boolean {
    const others = this.variables.filter((each) => !left.includes(each));
    if (others.length === 0) return true;
    return left.length === 1 ? !this.unseen.has(hashOf(others)) : this.unseenOf([hashOf(others)]).size === 0;
  }

  private valueHash({ name, value }: UrlVariable): number {
    return hashText(`=${name}=${value}`);
  }

  private isNew(variable: UrlVariable): boolean {
    return variable.kind !== 'plain' || this.unseen.has(this.valueHash(variable));
  }

  private keyOf(variable: UrlVariable): string {
    return `${variable.kind !== 'plain' ? '#' : this.isNew(variable) ? '+' : '='}${variable.name}`;
  }

  private setKey(): string {
    return `&${hashText(
      this.variables
        .map(({ name }) => name)
        .sort()
        .join(''),
    )}`;
  }
}
