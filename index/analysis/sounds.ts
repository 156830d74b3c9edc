/** Each group lists ways of writing one sound in the languages from which names come. Using another costs 1. */
const ALIKE = `
sh sch ch tch tsch sz cz zh sj tsh shch tzsch zsch stch | k c q ck kh ch qu cq | s c z ts tz sz sc ps cz |
f v w ph pf gh | j g dg dj dzh zh | t th dt | d dh dt | g gh gu | x ks cks chs cs gs | qu kw kv |
n kn gn pn | r rh wr | w wh u | h kh ch j | y j i | m mb mn |
i y ie ee ea e ij ey ei ii iy | ai ay ei ey y i ij aj ej igh | o ow oa ou au eau aw oe ough |
u oo ou ew ue eu | oi oy eu | oi wa | e ae oe a ay ai ei | er ur ir or ar eur | ay er et ais ez`;
const VOWELS = ['a', 'e', 'i', 'o', 'u', 'y'];
const OTHER_VOWEL_COST = 2;
/** These letters are often silent, so one may be added or left out anywhere but at the start. */
const SILENT = ['e', 'h'];
/** These are silent at the end of many names. */
const SILENT_ENDINGS = ['s', 't', 'x', 'd'];
const [MIN_LENGTH, MAX_LENGTH] = [4, 24];
const MAX_COST = 4;

const GROUPS = ALIKE.split('|').map((group) => group.trim().split(' '));

/** One way to go on spelling: write `letters`, and go on from the typed word's offset `next`. */
interface Respelling {
  letters: string;
  next: number;
  cost: number;
}

/** The ways in which a prefix can begin a word that sounds like the typed one. It is empty if there is none. */
export type SoundState = readonly Respelling[];

export function hasSound(word: string): boolean {
  return word.length >= MIN_LENGTH && word.length <= MAX_LENGTH && /^[a-z]+$/.test(word);
}

/**
 * Accepts the other spellings of a word's sounds, letter by letter, so that a walk through a dictionary can pass over
 * every prefix that fails. A spelling's cost counts the sounds that it writes otherwise.
 */
export class SoundMatcher {
  readonly start: SoundState;
  private readonly budget: number;
  /** These are the ways to go on from each offset of the typed word. */
  private readonly choices: Respelling[][];

  constructor(private readonly word: string) {
    this.budget = Math.min(MAX_COST, 1 + Math.floor(word.length / 3));
    this.choices = Array.from({ length: word.length + 1 }, (_, offset) => respellingsAt(word, offset));
    this.start = hasSound(word) ? this.expanded([{ letters: '', next: 0, cost: 0 }]) : [];
  }

  after(state: SoundState, letter: string): SoundState {
    const fitting = state.filter(({ letters }) => letters[0] === letter);
    return this.expanded(fitting.map(({ letters, next, cost }) => ({ letters: letters.slice(1), next, cost })));
  }

  /** Returns the first letter after `letter` that the state allows, if any. */
  letterAfter(state: SoundState, letter: string): string | undefined {
    return state
      .map(({ letters }) => letters.charAt(0))
      .filter((allowed) => allowed > letter)
      .sort()
      .at(0);
  }

  /** Returns the least cost of the letters so far as a whole word, or Infinity if they are none. */
  costAt(state: SoundState): number {
    return Math.min(
      ...state.flatMap(({ letters, next, cost }) => (letters === '' && next === this.word.length ? cost : [])),
    );
  }

  costOf(spelling: string): number {
    return this.costAt(spelling.split('').reduce((state, letter) => this.after(state, letter), this.start));
  }

  /** Adds whatever may follow the respellings that are complete, and keeps the cheapest of equal ones. */
  private expanded(open: Respelling[]): SoundState {
    const cheapest = new Map<string, Respelling>();
    for (let one = open.pop(); one !== undefined; one = open.pop()) {
      const key = one.letters + one.next;
      if (one.cost >= (cheapest.get(key)?.cost ?? this.budget + 1)) continue;
      cheapest.set(key, one);
      if (one.letters !== '') continue;
      for (const { letters, next, cost } of this.choices[one.next]) open.push({ letters, next, cost: one.cost + cost });
    }
    return [...cheapest.values()];
  }
}

function respellingsAt(word: string, offset: number): Respelling[] {
  const found: Respelling[] = [];
  const allow = (typed: string, spellings: string[], cost: number): void => {
    if (!word.startsWith(typed, offset)) return;
    for (const letters of spellings) found.push({ letters, next: offset + typed.length, cost });
  };
  const letter = word.charAt(offset);
  if (letter !== '') allow(letter, [letter], 0);
  for (const group of GROUPS) for (const typed of group) allow(typed, group, 1);
  if (VOWELS.includes(letter)) allow(letter, VOWELS, OTHER_VOWEL_COST);
  if (offset === 0) return found;

  // A doubled letter sounds as a single one does.
  const previous = word[offset - 1];
  const silent = [...SILENT, previous, ...(offset >= word.length - 1 ? SILENT_ENDINGS : [])];
  allow('', letter === '' ? silent : [...SILENT, previous], 1);
  if (silent.includes(letter)) allow(letter, [''], 1);
  if (word[offset + 1] === letter) {
    for (const group of GROUPS.filter((some) => some.includes(letter))) allow(letter + letter, group, 1);
  }
  return found;
}
