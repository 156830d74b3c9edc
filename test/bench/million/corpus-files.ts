import { closeSync, existsSync, mkdirSync, openSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { BENCH_CACHE, derivedFile } from '../web.js';
import { Corpus } from './corpus.js';
import { drawQueries, queriesToLines } from './queries.js';
import { SourceText } from './source-text.js';

/** Raise this when the generator changes, so that cached files are made again. */
const VERSION = 1;
/** Queries come from this many of the first pages, so every size has the same ones. */
const QUERIED_PAGES = 2000;
/** Pages beyond the corpus, for the measurements that write. */
const EXTRA_PAGES = 5000;
const WRITE_CHARACTERS = 1 << 20;

export interface CorpusFiles {
  /** JSON Lines for `rookery import`. */
  pages: string;
  /** Further pages, in the same form. */
  extra: string;
  queries: string;
}

let source: Promise<SourceText> | undefined;

/** The files of a made-up corpus. They are made on first use. */
export async function madeCorpus(size: number, folder = join(BENCH_CACHE, `corpus-${VERSION}`)): Promise<CorpusFiles> {
  const files = filesOf(folder, String(size));
  if (Object.values(files).every(existsSync)) return files;
  console.error(`making ${size} pages in ${folder}`);
  const corpus = new Corpus(await (source ??= SourceText.read(derivedFile('text', 'large'))), size);
  writeLines(files.queries, queriesToLines(drawQueries((random) => corpus.text(Math.floor(random() * QUERIED_PAGES)))));
  writeLines(files.extra, pageLines(corpus, size, size + EXTRA_PAGES));
  writeLines(files.pages, pageLines(corpus, 0, size));
  return files;
}

function filesOf(folder: string, name: string): CorpusFiles {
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
