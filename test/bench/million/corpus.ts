import type { Random } from '../../../protocol/model/clock.js';
import { seededRandom } from '../../sim/random.js';
import type { SourcePage, SourceText } from './source-text.js';

export const HOSTS = 10_000;
export const LINKS = 30;
const MEAN_TEXT_BYTES = 2000;
/** The share of links that stay on their host, where it has enough pages. */
const LOCAL_LINKS = 0.7;
/** A vocabulary grows as the number of words read to this power, by Heaps' law. */
const HEAPS_EXPONENT = 0.65;
/** Invented words of a lower rank than this are about equally frequent, so that none of them is common. */
const FLAT_RANKS = 5000;
/** The share of passages that an invented word follows. */
const INVENTED = 0.3;
const SYLLABLES = 'bdfgklmnprstvz'
  .split('')
  .flatMap((consonant) => 'aeiou'.split('').map((vowel) => consonant + vowel));
const PLAIN_ANCHORS = ['here', 'next', 'previous', 'home', 'read more', 'documentation', 'source', 'this page'];

/** Each property of a page has a random stream of its own, so that it can be made without the others. */
const STREAMS = { host: 1, subject: 2, title: 3, text: 4, links: 5 };
const streamOf = (name: keyof typeof STREAMS, n: number) => seededRandom(STREAMS[name] * 2 ** 32 + n);
const below = (limit: number, random: Random) => Math.floor(random() * limit);

export interface MadePage extends SourcePage {
  links: { url: string; text: string }[];
}

/**
 * Made-up pages, cut from real ones. A page's address, title and text depend on its number alone, so a small corpus is
 * the start of a larger one. Only the links differ, since they lead to the corpus's own pages.
 *
 * The text is in passages of 30 to 150 bytes: 40% from one real page of `large`, 35% from pages near it, and 25% from
 * anywhere. In-degrees follow Zipf's law. An anchor is one to four words of the target's title, or for 15% of the links
 * a text such as "next".
 */
export class Corpus {
  private readonly pagesOf: number[][] = Array.from({ length: HOSTS }, () => []);
  private readonly titles: string[];
  private readonly urls: string[];

  constructor(
    private readonly source: SourceText,
    readonly size: number,
  ) {
    for (let n = 0; n < size; n++) this.pagesOf[hostOf(n)].push(n);
    this.titles = Array.from({ length: size }, (_, n) => this.title(n));
    this.urls = this.titles.map((title, n) => urlOf(n, title));
  }

  /** A number from `size` on gives a new page that links into the corpus. */
  page(n: number): MadePage {
    const title = this.titles[n] ?? this.title(n);
    return { url: this.urls[n] ?? urlOf(n, title), title, text: this.text(n), links: this.links(n) };
  }

  /** Passages of a line or two: some from the page's subject, some from pages near that, and some from anywhere. */
  text(n: number): string {
    const [random, subject] = [streamOf('text', n), this.subject(n)];
    // The sum of two exponential draws gives many short pages and a few long ones.
    const length = MEAN_TEXT_BYTES * (0.2 - 0.38 * Math.log((1 - random()) * (1 - random())));
    let [text, invented] = [this.titles[n] ?? this.title(n), inventedWord(random)];
    while (text.length < length) {
      const draw = random();
      const page = draw < 0.4 ? subject : this.near(subject, draw < 0.75 ? 400 : this.source.size, random);
      const passage = this.source.passage(page, 30 + below(120, random), random);
      if (passage !== '') text += ` ${passage}`;
      if (random() >= INVENTED) continue;
      text += ` ${invented}`;
      // A rare word that a page has once is likely to come again.
      if (random() < 0.6) invented = inventedWord(random);
    }
    return text;
  }

  /** The real page that a page is mostly about. The subjects of one host lie near each other. */
  private subject(n: number): number {
    const centre = Math.floor(((hostOf(n) * 0.618034) % 1) * this.source.size);
    return this.near(centre, 2000, streamOf('subject', n));
  }

  private near(page: number, span: number, random: Random): number {
    const { size } = this.source;
    return (page + span * size + below(span, random) - (span >> 1)) % size;
  }

  private title(n: number): string {
    const [random, subject] = [streamOf('title', n), this.subject(n)];
    const start = this.source.titles[subject].split(' ', 2 + below(3, random));
    const words = [...start, ...this.source.passage(subject, 10 + below(20, random), random).split(' ')];
    return words.filter((word) => /\p{L}/u.test(word) && word.length <= 40).join(' ') || inventedWord(random);
  }

  /** The first pages of a host, and of the corpus, get most links. */
  private links(n: number): MadePage['links'] {
    const [random, local] = [streamOf('links', n), this.pagesOf[hostOf(n)]];
    const targets = new Set<number>();
    while (targets.size < Math.min(LINKS, this.size - 1)) {
      const isLocal = local.length > 0 && random() < LOCAL_LINKS;
      const target = isLocal ? local[zipf(local.length, 2, random)] : zipf(this.size, 20, random);
      if (target !== n) targets.add(target);
    }
    return Array.from(targets, (target) => ({ url: this.urls[target], text: anchorOf(this.titles[target], random) }));
  }
}

/** The largest host has a hundredth of the pages, and the smallest a 200th of that. */
function hostOf(n: number): number {
  return Math.floor(HOSTS * streamOf('host', n)() ** 2);
}

/** Each host is a domain of its own, under the ending that is reserved for examples. */
function urlOf(n: number, title: string): string {
  const words = title.toLowerCase().match(/[a-z]{2,12}/g) ?? [];
  return `https://${spell(hostOf(n) + 5000)}.example/${[...words.slice(0, 2), n.toString(36)].join('-')}`;
}

/** A rank below `size`, with a chance in proportion to 1 / (rank + shift). */
function zipf(size: number, shift: number, random: Random): number {
  return Math.floor(shift * (1 + size / shift) ** random() - shift);
}

/** Ranks follow a power law with no last rank, so new words never stop coming. */
function inventedWord(random: Random): string {
  const rank = FLAT_RANKS * (1 - random()) ** (HEAPS_EXPONENT / (HEAPS_EXPONENT - 1));
  return spell(Math.floor(Math.min(rank, Number.MAX_SAFE_INTEGER)));
}

function spell(rank: number): string {
  let word = '';
  for (let rest = rank; rest > 0; rest = Math.floor(rest / SYLLABLES.length))
    word += SYLLABLES[rest % SYLLABLES.length];
  return word;
}

/** Most anchors are the first words of the title, some are other words of it, and some say nothing of the page. */
function anchorOf(title: string, random: Random): string {
  const draw = random();
  if (draw < 0.15) return PLAIN_ANCHORS[below(PLAIN_ANCHORS.length, random)];
  const words = title.split(' ');
  const start = draw < 0.75 ? 0 : below(words.length, random);
  return words.slice(start, start + 1 + below(4, random)).join(' ');
}
