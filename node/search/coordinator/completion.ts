import { applyCorrections, type LastWord, lastWord, parseQuery } from '../../../index/mod.js';
import { type OpenRecord, RecordKind, unpackContent } from '../../../protocol/mod.js';
import { askHomes } from './homes.js';
import { Retrieval } from './retrieval.js';
import type { Corpus } from './scatter-gather.js';
import { lookUp } from './vocabulary.js';

const COMPLETIONS = 10;
/** A joined word is completed from the text of this many pages for each of two queries. */
const PAGES_READ = 5;
/** Longer joined text is data or an address, and is not completed. */
const MAX_JOINED_LENGTH = 120;

/** Completes the last word of a query with words that the corpora have, the most frequent first. */
export async function completions(
  corpora: Corpus[],
  text: string,
  hides: (record: OpenRecord) => boolean,
): Promise<string[]> {
  const last = lastWord(text);
  if (last === undefined) return [];
  const words =
    last.joinedFrom === undefined
      ? (await lookUp(corpora, 'completion', { prefix: last.word })).map(({ word }) => word)
      : await continuations(corpora, text.slice(last.joinedFrom, last.start), text.slice(last.start), last, hides);
  return words.slice(0, COMPLETIONS).map((word) => applyCorrections(text, [{ ...last, word }]));
}

/**
 * Lists the words that start with `typed` and that pages write directly after `lead`, as `dumps` after `json.`. The
 * index knows no punctuation, so the best pages for both are read.
 */
async function continuations(
  corpora: Corpus[],
  lead: string,
  typed: string,
  { word }: LastWord,
  hides: (record: OpenRecord) => boolean,
): Promise<string[]> {
  if (lead.length + typed.length > MAX_JOINED_LENGTH) return [];
  // Long pages have many words with the prefix, so the pages about the leading words are asked for apart.
  const phrase = `+"${lead.replace(/["“”＂]/g, ' ')}"`;
  const queries = [phrase, `${phrase} ${word}*`].map((text) => parseQuery(text, { pasted: false }));
  const records = await Promise.all(
    corpora.map(async (corpus) => {
      const lists = await Promise.all(
        queries.map(async (parsed) => {
          const retrieval = await Retrieval.prepare(corpus, 'broadcast', { parsed, pictures: false });
          return (await retrieval.top('any', PAGES_READ)).ranking.hits.map(({ id }) => id);
        }),
      );
      const ids = [...new Set(lists.flat())];
      return askHomes(corpus.homes('completion'), ids, async (home, mine) =>
        (await Promise.all(mine.map((id) => home.record(id)))).flat(),
      );
    }),
  );
  const pattern = new RegExp(
    `(?<![\\p{L}\\p{N}_])${literal(lead)}(${literal(typed)}[\\p{L}\\p{M}\\p{N}_]{0,64})`,
    'giu',
  );
  const found = new Map<string, { written: string; pages: number; count: number }>();
  for (const record of records.flat()) {
    const content = record.header.kind === RecordKind.page && !hides(record) ? unpackContent(record) : undefined;
    const inPage = new Set<string>();
    for (const [, written] of content ? `${content.text}\n${content.title}`.matchAll(pattern) : []) {
      const key = written.toLowerCase();
      const seen = found.get(key) ?? { written, pages: 0, count: 0 };
      found.set(key, { written: seen.written, pages: seen.pages + Number(!inPage.has(key)), count: seen.count + 1 });
      inPage.add(key);
    }
  }
  return [...found.values()].sort((a, b) => b.pages - a.pages || b.count - a.count).map(({ written }) => written);
}

/** Returns a pattern for the text itself, with either kind of apostrophe. */
function literal(text: string): string {
  return text.replace(/[$()*+./?[\\\]^{|}]/g, '\\$&').replace(/['’]/g, "['’]");
}
