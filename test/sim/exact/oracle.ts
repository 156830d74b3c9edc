import { createHash } from 'node:crypto';
import { createRequire } from 'node:module';

/**
 * What one central index must answer, by brute force and from the manual alone. It imports nothing of the product, and
 * never sees query text: pages are lists of plain words and a query is a tree, so it needs no analyser and no parser.
 */

export interface PlainPage {
  host: string;
  /** A word and a number. */
  path: [string, string];
  language: 'en' | 'de' | 'fr';
  type: 'html' | 'pdf';
  /** Such as 2020-01-31. */
  date?: string;
  title: string[];
  headings: string[];
  body: string[];
  rest: string[];
  link?: { to: string; word: string };
}

export type Tree =
  | {
      is: 'word' | 'prefix' | 'intitle' | 'inurl' | 'site' | 'lang' | 'filetype' | 'before' | 'after' | 'link';
      value: string;
    }
  | { is: 'phrase'; words: string[] }
  | { is: 'not'; part: Tree }
  | { is: 'and' | 'or'; parts: Tree[] };

export interface PlainQuery {
  tree: Tree;
  match: 'all' | 'any';
  byDate: boolean;
}

export const STOP_WORD = 'the';
const FIELDS = [
  { name: 'title', w: 4, b: 0.75 },
  { name: 'headings', w: 8, b: 0.25 },
  { name: 'path', w: 4, b: 0.5 },
  { name: 'body', w: 1, b: 0.75 },
  { name: 'rest', w: 0.025, b: 0 },
  { name: 'anchors', w: 32, b: 0.25 },
] as const;

type Field = (typeof FIELDS)[number]['name'];
type Stemmed = { page: PlainPage } & Record<Field, string[]>;

const snowball = createRequire(import.meta.url)('snowball-stemmers');
const STEMMERS = {
  en: snowball.newStemmer('english'),
  de: snowball.newStemmer('german'),
  fr: snowball.newStemmer('french'),
};
const stems = new Map<string, string>();

function stem(word: string, { language }: PlainPage): string {
  const key = `${language} ${word}`;
  if (!stems.has(key)) stems.set(key, STEMMERS[language].stem(word));
  return stems.get(key)!;
}

export function urlOf({ host, path }: Pick<PlainPage, 'host' | 'path'>): string {
  return `https://${host}/${path.join('/')}`;
}

function murmurFinaliser(value: number): number {
  let state = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  state = Math.imul(state ^ (state >>> 13), 0xc2b2ae35);
  return (state ^ (state >>> 16)) >>> 0;
}

/** The home partition, from the host's FNV-1a hash and one of 16 slots, and then 45 bits of the URL's SHA-256. */
export function idOf(page: PlainPage): number {
  const digest = createHash('sha256').update(urlOf(page)).digest();
  const host = Buffer.from(page.host).reduce((state, byte) => Math.imul(state ^ byte, 0x01000193), 0x811c9dc5);
  const home = murmurFinaliser(murmurFinaliser(host) + (digest[6] % 16)) % 256;
  return home * 2 ** 45 + (digest.readUIntBE(0, 6) % 2 ** 45);
}

/** The leaves that are not excluded. */
function wanted(tree: Tree): Tree[] {
  return tree.is === 'not' ? [] : 'parts' in tree ? tree.parts.flatMap(wanted) : [tree];
}

function hasPrefix(tree: Tree): boolean {
  return tree.is === 'not' ? hasPrefix(tree.part) : 'parts' in tree ? tree.parts.some(hasPrefix) : tree.is === 'prefix';
}

/** Whether a part must hold under `any` too. */
function binds(tree: Tree): boolean {
  if ('parts' in tree) return tree.is === 'and' ? tree.parts.some(binds) : tree.parts.every(binds);
  return tree.is !== 'word' && tree.is !== 'prefix';
}

function frames(tree: Tree): boolean {
  return 'parts' in tree ? tree.parts.every(frames) : tree.is === 'word' && tree.value === STOP_WORD;
}

/** Whether a binding part has a word of its own. */
function namesWord(tree: Tree): boolean {
  if ('parts' in tree) return tree.parts.some((part) => (tree.is === 'or' || binds(part)) && namesWord(part));
  return tree.is === 'phrase' || tree.is === 'inurl' || tree.is === 'intitle';
}

export class Oracle {
  private readonly pages: Stemmed[];
  private readonly vocabulary: string[];

  constructor(private readonly plain: PlainPage[]) {
    this.vocabulary = [...new Set(plain.flatMap(({ title, body }) => [...title, ...body]))];
    this.pages = plain.map((page) => {
      const words = { ...page, anchors: this.anchorsOf(page) };
      const fields = FIELDS.map(({ name }) => [name, words[name].map((word) => stem(word, page))]);
      return { page, ...Object.fromEntries(fields) };
    });
  }

  /** Every matching page, best first. */
  search({ tree, match, byDate }: PlainQuery) {
    const words = [...this.weights(tree)].map(([word, weight]) => {
      const pagesWith = (fields?: Field[]) => this.pages.filter((page) => this.has(page, word, fields)).length;
      const df = pagesWith(['title', 'headings', 'path', 'body', 'anchors']) || pagesWith();
      const idf = Math.log(1 + (this.pages.length - df + 0.5) / (df + 0.5));
      return { word, multiplier: Math.ceil(weight * idf * 4096) };
    });
    const averages = FIELDS.map(({ name }) => this.averageLength(name));
    return this.pages
      .filter((page) =>
        match === 'all'
          ? this.holds(page, tree)
          : this.holdsLoosely(page, tree, this.weights(tree).get(STOP_WORD) !== 1),
      )
      .map((page) => ({
        url: urlOf(page.page),
        id: idOf(page.page),
        score: words.reduce((sum, { word, multiplier }) => sum + multiplier * this.impact(page, word, averages), 0),
        day: byDate && page.page.date ? Date.parse(page.page.date) / 86_400_000 : 0,
      }))
      .sort((a, b) => b.day - a.day || b.score - a.score || a.id - b.id);
  }

  /** Another host's links count at most 4 times for each wording, and the page's own host's 32 times. */
  private anchorsOf(page: PlainPage): string[] {
    const used = new Map<string, number>();
    return this.plain.flatMap(({ host, link }, i) => {
      if (link?.to !== urlOf(page) || this.plain[i] === page) return [];
      const key = `${host} ${link.word}`;
      used.set(key, (used.get(key) ?? 0) + 1);
      return used.get(key)! <= (host === page.host ? 32 : 4) ? link.word : [];
    });
  }

  private weights(tree: Tree): Map<string, number> {
    const leaves = wanted(tree);
    const typed = leaves.flatMap((leaf) => {
      if (leaf.is === 'phrase') return leaf.words;
      return leaf.is === 'word' || leaf.is === 'intitle' || leaf.is === 'inurl' ? leaf.value : [];
    });
    const expanded = leaves.flatMap((leaf) => (leaf.is === 'prefix' ? this.expand(leaf.value) : []));
    const weightOf = (word: string): number => {
      if (word === STOP_WORD) return hasPrefix(tree) || typed.some((other) => other !== STOP_WORD) ? 0.1 : 1;
      return typed.length > 8 ? Math.min(4, typed.filter((other) => other === word).length || 1) : 1;
    };
    return new Map([...typed, ...expanded].map((word) => [word, weightOf(word)]));
  }

  private expand(prefix: string): string[] {
    return this.vocabulary.filter((word) => word.startsWith(prefix));
  }

  private has(page: Stemmed, word: string, fields: Field[] = FIELDS.map(({ name }) => name)): boolean {
    return fields.some((field) => page[field].includes(stem(word, page.page)));
  }

  private holds(stemmed: Stemmed, tree: Tree): boolean {
    const { page } = stemmed;
    switch (tree.is) {
      case 'and':
        return tree.parts.every((part) => this.holds(stemmed, part));
      case 'or':
        return tree.parts.some((part) => this.holds(stemmed, part));
      case 'not':
        return !this.holds(stemmed, tree.part);
      case 'word':
        return this.has(stemmed, tree.value);
      case 'prefix':
        return this.expand(tree.value).some((word) => this.has(stemmed, word));
      case 'intitle':
        return this.has(stemmed, tree.value, ['title']);
      case 'inurl':
        return this.has(stemmed, tree.value, ['path']);
      case 'phrase': {
        const run = ` ${tree.words.map((word) => stem(word, page)).join(' ')} `;
        return [stemmed.title, stemmed.path, stemmed.body, stemmed.rest].some((words) =>
          ` ${words.join(' ')} `.includes(run),
        );
      }
      case 'site': {
        const [host, folder = page.path[0]] = tree.value.split('/');
        return `.${page.host}`.endsWith(`.${host}`) && page.path[0] === folder;
      }
      case 'lang':
        return page.language === tree.value;
      case 'filetype':
        return page.type === tree.value;
      case 'before':
        return page.date !== undefined && page.date < tree.value;
      case 'after':
        return page.date !== undefined && page.date > tree.value;
      case 'link':
        return page.link?.to === tree.value && urlOf(page) !== tree.value;
    }
  }

  /** `any` wants all that binds, and one word. The stop word will do only in a group that has no other. */
  private holdsLoosely(page: Stemmed, tree: Tree, hasOthers: boolean): boolean {
    if (!('parts' in tree)) return this.holds(page, tree);
    const holds = (part: Tree) => this.holdsLoosely(page, part, hasOthers);
    if (tree.is === 'or') return tree.parts.some(holds);
    const loose = tree.parts.filter((part) => !binds(part));
    const weighty = loose.filter((part) => !hasOthers || !frames(part));
    const finding = weighty.length > 0 || namesWord(tree) ? weighty : loose;
    return (
      tree.parts.filter(binds).every(holds) &&
      (finding.length === 0 || finding.some(holds) || this.showsWord(page, tree))
    );
  }

  /** Whether a binding part gives the page its one word: the first of a phrase, or one found in its field. */
  private showsWord(page: Stemmed, tree: Tree): boolean {
    if ('parts' in tree) {
      return tree.parts.some((part) => (tree.is === 'or' || binds(part)) && this.showsWord(page, part));
    }
    if (tree.is === 'phrase') return this.has(page, tree.words[0]);
    if (tree.is === 'inurl') return this.has(page, tree.value);
    return tree.is === 'intitle' && this.holds(page, tree);
  }

  /** Over the pages that fill the field, to the nearest power of 2^(1/4). */
  private averageLength(field: Field): number {
    const filled = this.pages.filter((page) => page[field].length > 0);
    const mean = filled.length === 0 ? 1 : filled.flatMap((page) => page[field]).length / filled.length;
    return 2 ** (Math.round(4 * Math.log2(mean)) / 4);
  }

  private impact(page: Stemmed, word: string, averages: number[]): number {
    const x = FIELDS.reduce((sum, { name, w, b }, field) => {
      const count = page[name].filter((other) => other === stem(word, page.page)).length;
      return (
        sum + (name === 'rest' ? Math.min(4, count) : count) * (w / (1 - b + (b * page[name].length) / averages[field]))
      );
    }, 0);
    return Math.round((65_535 * x) / (1.2 + x));
  }
}
