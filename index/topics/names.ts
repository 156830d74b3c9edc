import { type TextWord, textWords } from '../views/text-words.js';

const MAX_WORDS = 4;
const MAX_CHARACTERS = 40;
/** Only this much of a title, and of the start of a text, is read. */
const MAX_READ = 200;
/** A phrase counts this much for a page, by where it stands. */
const WEIGHTS = { title: 1, text: 0.6, siteName: 0.3, menu: 0.05 };
/** The part of a title after the last of these mostly names the site. */
const SITE_NAME = /(?<= [-–—|·»] )(?!.* [-–—|·»] )/;
/** A phrase says more than a word, though fewer pages have it. These are the factors for 1 to 4 words that are new. */
const LENGTH_FACTORS = [0, 1, 1.9, 2.2, 2.2];
/** The words of a phrase are divided by one space or hyphen, or in an unspaced script by nothing. */
const JOINER = /^[ -]?$/;

export interface PageOpening {
  title: string;
  /** This is the start of the page's text, or its description. */
  text: string;
}

interface NamePhrase {
  /** This is how the first page that has the phrase writes it. */
  written: string;
  newWords: number;
  lastPage: PageOpening | undefined;
  /** Each group that has the phrase gives the number of its pages that do, and the sum of their weights. */
  uses: { group: number; pages: number; weight: number }[];
}

/** Names each group with the phrase that is most frequent in its pages and least in the others'. No two names are equal. */
export function topicNames(groups: PageOpening[][], query: string): (string | undefined)[] {
  const asked = new Set(textWords(query).map(keyOf));
  const phrases = new Map<string, NamePhrase>();
  groups.forEach((pages, group) => {
    for (const page of pages) {
      const count = (key: string, written: string, newWords: number, weight: number): void => {
        let phrase = phrases.get(key);
        if (phrase === undefined) phrases.set(key, (phrase = { written, newWords, lastPage: undefined, uses: [] }));
        if (phrase.lastPage === page) return;
        phrase.lastPage = page;
        if (phrase.uses.at(-1)?.group !== group) phrase.uses.push({ group, pages: 0, weight: 0 });
        const use = phrase.uses[phrase.uses.length - 1];
        use.pages++;
        use.weight += weight;
      };
      const [title, siteName = ''] = page.title.slice(0, MAX_READ).split(SITE_NAME);
      eachPhrase(title, 'title', asked, count);
      eachPhrase(siteName, 'siteName', asked, count);
      eachPhrase(page.text, 'text', asked, count);
    }
  });

  const allPages = groups.flat().length;
  const best = groups.map((): { score: number; written?: string } => ({ score: -Infinity }));
  for (const { written, newWords, uses } of phrases.values()) {
    const total = uses.reduce((sum, { weight }) => sum + weight, 0);
    // A phrase is a candidate only for the group in which it is most frequent, which keeps the names apart.
    const { group, pages, weight } = uses.reduce((a, b) =>
      b.weight / groups[b.group].length > a.weight / groups[a.group].length ? b : a,
    );
    const size = groups[group].length;
    const lead = weight / size - (total - weight) / Math.max(1, allPages - size);
    // What only one page says names a group only if nothing else does.
    const score = lead * (weight / total) * LENGTH_FACTORS[newWords] - (pages === 1 ? 10 : 0);
    if (score > best[group].score) best[group] = { score, written };
  }
  return best.map(({ written }) => written);
}

/** Visits the phrases that begin and end with a word of substance, and have such a word that the query lacks. */
function eachPhrase(
  whole: string,
  place: keyof typeof WEIGHTS,
  asked: Set<string>,
  visit: (key: string, written: string, newWords: number, weight: number) => void,
): void {
  const text = whole.slice(0, MAX_READ);
  const words = textWords(text).filter(({ end }) => end < MAX_READ);
  const keys = words.map(keyOf);
  const hasSubstance = words.map(({ folded, isStop }) => !isStop && !/^(?:[\d.,]+|[a-z])$/.test(folded));
  const hasCapital = words.map(({ start }) => /\p{Lu}/u.test(text[start]));
  const joinsPrevious = words.map(({ start }, i) => i > 0 && JOINER.test(text.slice(words[i - 1].end, start)));
  for (let first = 0; first < words.length; first++) {
    // In running text a capital follows a word in lower case. In a menu or a breadcrumb it follows another capital.
    const isMenu = place === 'text' && hasCapital[first] && !(joinsPrevious[first] && !hasCapital[first - 1]);
    const weight = WEIGHTS[isMenu ? 'menu' : place];
    let [key, newWords] = ['', 0];
    for (let last = first; hasSubstance[first] && last < Math.min(words.length, first + MAX_WORDS); last++) {
      if ((last > first && !joinsPrevious[last]) || words[last].end - words[first].start > MAX_CHARACTERS) break;
      key += ` ${keys[last]}`;
      if (!hasSubstance[last]) continue;
      if (!asked.has(keys[last])) newWords++;
      if (newWords > 0) visit(key, text.slice(words[first].start, words[last].end), newWords, weight);
    }
  }
}

/** Stemming every word would cost more than the grouping does, and plurals are what mostly differs in a name. */
function keyOf({ folded }: TextWord): string {
  return folded.length > 3 && folded.endsWith('s') ? folded.slice(0, -1) : folded;
}
