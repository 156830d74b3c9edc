import { readFileSync } from 'node:fs';
import type { Node } from '../../../node/assembly/node.js';
import type { Random } from '../../../protocol/mod.js';
import { seededRandom } from '../../sim/random.js';
import { urls } from '../../support/corpus.js';
import { target } from '../figures.js';
import { derivedFile, speedQueries } from '../web.js';

const SLIPS = 200;
const LETTERS = 'abcdefghijklmnopqrstuvwxyz';
/** What a word of each of Apache's translations looks like, as against the English that they quote. */
const NATIVE_WORDS = {
  de: /(?<!\p{L})\p{L}{2,}[äöüß]\p{L}{2,}/gu,
  fr: /(?<![\p{L}'])\p{L}{2,}[éèêç]\p{L}{2,}/gu,
  ja: /\p{Script=Han}{2,}|\p{Script=Katakana}[\p{Script=Katakana}ー]{2,}/gu,
  ko: /\p{Script=Hangul}{2,}/gu,
  tr: /(?<!\p{L})\p{L}{2,}[ğışçİ]\p{L}{2,}/gu,
};
const WORDS_A_LANGUAGE = 50;

function draw<Item>(random: Random, items: readonly Item[], count: number): Item[] {
  const left = [...items];
  return Array.from({ length: count }, () => left.splice(Math.floor(random() * left.length), 1)).flat();
}

/** The word with one letter inserted, dropped or changed. */
function slip(random: Random, word: string): string {
  const letter = LETTERS[Math.floor(random() * LETTERS.length)];
  const [[inserted, dropped]] = draw(
    random,
    [
      [letter, 0],
      ['', 1],
      [letter, 1],
    ] as const,
    1,
  );
  const at = Math.floor(random() * (word.length + 1 - dropped));
  const typed = word.slice(0, at) + inserted + word.slice(at + dropped);
  return typed === word ? slip(random, word) : typed;
}

export async function benchSpelling(node: Node): Promise<void> {
  const suggestion = async (query: string) => (await node.searcher.search({ query, limit: 1 })).suggestion;
  const random = seededRandom(1);
  const words = [...new Set(speedQueries().flatMap((query) => query.toLowerCase().split(' ')))];
  let right = 0;
  const long = words.filter((word) => /^[a-z]{5,}$/.test(word));
  for (const word of draw(random, long, SLIPS)) if ((await suggestion(slip(random, word))) === word) right++;
  let changed = 0;
  for (const word of words) if ((await suggestion(word)) !== undefined) changed++;
  console.log(`\nSpelling: ${changed} of the ${words.length} words of the speed queries get a suggestion as they are`);
  target(`85% of words with one slip get the right suggestion (${right} of ${SLIPS})`, right >= 0.85 * SLIPS);
}

/** Words come from the pages as another extractor read them. Each stands in one page of its language. */
export async function benchLanguages(node: Node): Promise<void> {
  const lines = readFileSync(derivedFile('text', 'small'), 'utf8').trim().split('\n');
  const pages: { url: string; text: string }[] = lines.map((line) => JSON.parse(line));
  console.log("\nWords of Apache's translations");
  for (const [language, pattern] of Object.entries(NATIVE_WORDS)) {
    const sources = new Map<string, URL[]>();
    for (const { url, text } of pages.filter((page) => new URL(page.url).pathname.startsWith(`/${language}/`))) {
      for (const word of new Set(text.match(pattern))) sources.set(word, [...(sources.get(word) ?? []), new URL(url)]);
    }
    const rare = [...sources].filter(([, holders]) => holders.length === 1);
    const sample = draw(seededRandom(1), rare, WORDS_A_LANGUAGE);
    let found = 0;
    for (const [word, [source]] of sample) {
      const results = (await urls(node, word, { limit: 100 })).map((url) => new URL(url));
      const isSource = ({ hostname, pathname }: URL) =>
        hostname === source.hostname && pathname.replace(/\/$/, '/index.html') === source.pathname;
      if (results.some(isSource)) found++;
      else console.log(`not found: ${word} in ${source.pathname}`);
    }
    target(`${language}: 95% find their page (${found} of ${sample.length})`, found >= 0.95 * WORDS_A_LANGUAGE);
  }
}
