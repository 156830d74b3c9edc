import { closeSync, createReadStream, existsSync, mkdirSync, openSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Random } from '../../../protocol/model/clock.js';
import { BENCH_CACHE, derivedFile, type SiteSet } from '../web.js';
import { Corpus, type MadePage } from './corpus.js';
import { drawQueries, queriesToLines } from './queries.js';
import { SourceText } from './source-text.js';

/** Raise this when the generator changes, so that cached files are made again. */
const VERSION = 1;
const CACHE = join(BENCH_CACHE, `corpus-${VERSION}`);
/** Queries come from this many of the first pages, so every size has the same ones. */
export const QUERIED_PAGES = 2000;
/** Pages beyond the corpus, for the measurements that write. */
const EXTRA_PAGES = 5000;
const QUERIED_BYTES = 300;
const WRITE_CHARACTERS = 1 << 20;

export interface CorpusFiles {
  /** JSON Lines for `rookery import`. */
  pages: string;
  /** Further pages, in the same form. A real corpus has none. */
  extra?: string;
  queries: string;
}

let source: Promise<SourceText> | undefined;

/** The files of a set of real sites, or of this many made-up pages. */
export function corpusFiles(corpus: string): Promise<CorpusFiles> {
  return corpus === 'small' || corpus === 'large' ? realCorpus(corpus) : madeCorpus(Number(corpus));
}

export async function firstPages(file: string, count: number): Promise<MadePage[]> {
  const [input, pages] = [createReadStream(file), [] as MadePage[]];
  for await (const line of createInterface(input)) if (pages.push(JSON.parse(line)) === count) break;
  input.destroy();
  return pages;
}

/** Every site gives as many queries, so that the largest few do not give nearly all. */
async function realCorpus(set: SiteSet): Promise<CorpusFiles> {
  const files = { pages: derivedFile('text', set), queries: join(CACHE, `${set}.queries`) };
  if (existsSync(files.queries)) return files;
  const text = await SourceText.read(files.pages);
  const sites = [...text.sites.values()];
  const pick = <Item>(items: Item[], random: Random) => items[Math.floor(random() * items.length)];
  const queries = drawQueries((random) => text.passage(pick(pick(sites, random), random), QUERIED_BYTES, random));
  writeLines(files.queries, queriesToLines(queries));
  return files;
}

/** The files of a made-up corpus. They are made on first use. */
export async function madeCorpus(size: number, folder = CACHE): Promise<CorpusFiles> {
  const files = filesOf(folder, String(size));
  if (Object.values(files).every(existsSync)) return files;
  console.error(`making ${size} pages in ${folder}`);
  const corpus = new Corpus(await (source ??= SourceText.read(derivedFile('text', 'large'))), size);
  writeLines(files.queries, queriesToLines(drawQueries((random) => corpus.text(Math.floor(random() * QUERIED_PAGES)))));
  writeLines(files.extra, pageLines(corpus, size, size + EXTRA_PAGES));
  writeLines(files.pages, pageLines(corpus, 0, size));
  return files;
}

function filesOf(folder: string, name: string): Required<CorpusFiles> {
  const file = (ending: string) => join(folder, name + ending);
  return { pages: file('.jsonl'), extra: file('.extra.jsonl'), queries: file('.queries') };
}

function* pageLines(corpus: Corpus, from: number, to: number): Generator<string> {
  for (let n = from; n < to; n++) yield JSON.stringify(corpus.page(n));
}

/** The file gets its name only when it is whole. */
function writeLines(file: string, lines: Iterable<string>): void {
  mkdirSync(dirname(file), { recursive: true });
  const partial = `${file}.${process.pid}`;
  const output = openSync(partial, 'w');
  let pending = '';
  for (const line of lines) {
    pending += `${line}\n`;
    if (pending.length < WRITE_CHARACTERS) continue;
    writeFileSync(output, pending);
    pending = '';
  }
  writeFileSync(output, pending);
  closeSync(output);
  renameSync(partial, file);
}
