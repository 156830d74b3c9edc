import type { Page } from '../../../crawl/mod.js';
import type { Random } from '../../../protocol/mod.js';
import { page } from '../../support/corpus.js';
import { type PlainPage, type PlainQuery, STOP_WORD, type Tree, urlOf } from './oracle.js';

/** Commonest first. Some share a stem in one language and not in the next; none is a compound of two others. */
const WORDS = 'rook houses maple running walnut house magpie runs national kinder nation marsh kind fig'.split(' ');
const HOSTS = ['a.test', 'b.test', 'docs.b.test', 'ab.test', 'c.test'];
const DATES = ['2019-12-31', '2020-01-01', '2020-01-02', '2020-02-29'];
/** In a longer text the detector could overrule the declared language. */
const LONGEST_FOREIGN_TEXT = 7;

/** Random pages and queries of the whole language. Pages are short and of few words, so scores often tie. */
export class Cases {
  readonly pages: PlainPage[];

  constructor(
    private readonly random: Random,
    size: number,
  ) {
    const longest = this.pick([2, 7, 40]);
    this.pages = Array.from({ length: size }, (_, i) => this.page(i, longest));
    for (const from of this.pages.filter(() => random() < 0.25)) from.link = { to: this.linked(), word: this.word() };
  }

  query(): PlainQuery {
    // A query of nothing but exclusions is text.
    const parts = [this.leaf(), ...this.some(0, 3, () => this.unit(2))];
    return { tree: { is: 'and', parts }, match: this.pick(['all', 'any']), byDate: this.random() < 0.1 };
  }

  pick<const Item>(items: readonly Item[]): Item {
    return items[Math.floor(this.random() * items.length)];
  }

  private page(number: number, longest: number): PlainPage {
    const language = this.pick(['en', 'en', 'de', 'fr']);
    const word = () => (language === 'en' && this.random() < 0.2 ? STOP_WORD : this.word());
    return {
      host: this.pick(HOSTS),
      path: [this.word(), String(number)],
      language,
      type: this.pick(['html', 'html', 'pdf']),
      date: this.pick([...DATES, undefined]),
      title: this.random() < 0.4 ? this.some(1, 3, word) : [],
      headings: this.random() < 0.1 ? this.some(1, 2, word) : [],
      body: this.some(1, language === 'en' ? longest : Math.min(longest, LONGEST_FOREIGN_TEXT), word),
      rest: this.random() < 0.4 ? this.some(1, 12, word) : [],
    };
  }

  private unit(depth: number): Tree {
    const draw = depth === 0 ? 1 : this.random();
    const member = (): Tree => (this.random() < 0.25 ? this.group(depth) : this.unit(depth - 1));
    if (draw < 0.2) return { is: 'or', parts: this.some(2, 3, member) };
    return draw < 0.35 ? { is: 'not', part: member() } : this.leaf();
  }

  private group(depth: number): Tree {
    return { is: 'and', parts: this.some(2, 3, () => this.unit(depth - 1)) };
  }

  private leaf(): Tree {
    const typed = () => (this.random() < 0.12 ? this.pick([STOP_WORD, STOP_WORD, 'absent']) : this.word());
    if (this.random() < 0.6) return { is: 'word', value: typed() };
    return this.pick<Tree>([
      { is: 'phrase', words: this.some(2, 2, typed) },
      { is: 'phrase', words: this.some(2, 3, typed) },
      { is: 'prefix', value: this.pick(['ma', 'wal', 'zz']) },
      { is: this.pick(['intitle', 'inurl']), value: typed() },
      { is: 'site', value: this.pick(HOSTS) + this.pick(['', `/${this.word()}`]) },
      this.pick<Tree>([
        { is: 'lang', value: this.pick(['en', 'de']) },
        { is: 'filetype', value: 'pdf' },
      ]),
      { is: this.pick(['before', 'after']), value: this.pick(DATES) },
      { is: 'link', value: this.linked() },
    ]);
  }

  private linked(): string {
    return this.pages.length === 0 ? 'https://a.test/none' : urlOf(this.pick(this.pages.slice(0, 4)));
  }

  private word(): string {
    return WORDS[Math.floor(this.random() ** 2 * WORDS.length)];
  }

  private some<Item>(least: number, most: number, make: () => Item): Item[] {
    return Array.from({ length: least + Math.floor(this.random() * (most - least + 1)) }, make);
  }
}

export function asPage(plain: PlainPage): Page {
  const { language, type, date, title, headings, body, rest, link } = plain;
  return page(urlOf(plain), body.join(' '), {
    language,
    type,
    date: date === undefined ? undefined : Date.parse(date),
    title: title.join(' '),
    headings,
    rest: rest.join(' '),
    links: link ? [{ url: link.to, text: link.word, endorsed: true }] : [],
  });
}

export function asText({ tree, byDate }: PlainQuery): string {
  return written(tree).slice(1, -1) + (byDate ? ' sort:date' : '');
}

function written(tree: Tree): string {
  if (tree.is === 'not')
    return 'parts' in tree.part || tree.part.is === 'not' ? `-(${written(tree.part)})` : `-${written(tree.part)}`;
  if ('parts' in tree)
    return tree.is === 'or' ? tree.parts.map(written).join(' OR ') : `(${tree.parts.map(written).join(' ')})`;
  if (tree.is === 'phrase') return `"${tree.words.join(' ')}"`;
  if (tree.is === 'word') return tree.value;
  return tree.is === 'prefix' ? `${tree.value}*` : `${tree.is}:${tree.value}`;
}
