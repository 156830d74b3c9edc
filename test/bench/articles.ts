// Scores main text and dates on real articles, beside other extractors.
// usage: npm run bench:articles -- [--python PYTHON] [--libraries FOLDER] [--misses]
//
// The pages are from trafilatura's evaluation set, each with passages that the main text must have and must lack. CPU
// time runs from bytes to result. rookery's includes links, images, title, dates and the check for walls, and
// trafilatura's includes its metadata. Those two are timed on a second pass. Readability and Defuddle run on linkedom,
// and are timed on their first. To install the others and run it:
//
// - python3 -m venv /tmp/venv && /tmp/venv/bin/pip install trafilatura lxml_html_clean
// - npm install --prefix /tmp/libraries defuddle @mozilla/readability linkedom
// - ROOKERY_TEST_DATA=FOLDER npm run bench:articles -- --python /tmp/venv/bin/python --libraries /tmp/libraries
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { interpretResponse } from '../../crawl/crawler/download/observation.js';
import { readResource } from '../../crawl/mod.js';
import { type Article, type Extracted, loadArticles, passagesIn, scoreArticles } from './articles/score.js';
import { printTable, target } from './figures.js';

interface ExtractorRun {
  name: string;
  seconds: number;
  /** This is the CPU time for the text without metadata, where an extractor can leave them out. */
  textSeconds?: number;
  pages: Extracted[];
}

/** Lines are counted from 1. Rules are tuned on the even ones, and only their misses are ever listed. */
const isTuning = (index: number): boolean => index % 2 === 1;

function secondsSince(start: NodeJS.CpuUsage): number {
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1e6;
}

/** Reads each article twice, timing the second pass, and notes why a crawl would not store it, if it would not. */
async function runRookery(articles: Article[]): Promise<ExtractorRun & { refused: Map<number, string> }> {
  const pages: Extracted[] = [];
  const refused = new Map<number, string>();
  const headers = { 'content-type': 'text/html' };
  const cold = process.cpuUsage();
  for (const [index, { url, body }] of articles.entries()) {
    const read = await readResource({ url, headers, body });
    const answer = { kind: 'response', status: 200, headers, body, private: false } as const;
    const seen = await interpretResponse({ url }, answer, async () => read, Date.now());
    if (seen.kind !== 'page') refused.set(index, 'reason' in seen ? seen.reason : seen.kind);
    const { text, published } = read.kind === 'page' ? read.page : { text: '', published: undefined };
    pages.push({ text, date: published === undefined ? undefined : new Date(published).toISOString().slice(0, 10) });
  }
  console.log(
    `rookery's first pass, with compiling: ${((1000 * secondsSince(cold)) / articles.length).toFixed(1)} ms a page`,
  );
  const warm = process.cpuUsage();
  for (const { url, body } of articles) await readResource({ url, headers, body });
  return { name: 'rookery', seconds: secondsSince(warm), pages, refused };
}

const scriptPath = (name: string): string => fileURLToPath(new URL(`articles/${name}`, import.meta.url));

/** Runs another extractor in a process of its own, whose last line of output is the result. */
function runOther(name: string, command: string, args: string[]): ExtractorRun {
  const { status, stdout, stderr, error } = spawnSync(command, args, { encoding: 'utf8', maxBuffer: 2 ** 28 });
  if (status !== 0) throw new Error(`${command} could not run ${name}: ${error?.message ?? stderr}`);
  const { version, ...run } = JSON.parse(stdout.slice(stdout.trimEnd().lastIndexOf('\n') + 1)) as ExtractorRun & {
    version: string;
  };
  return { ...run, name: `${name} ${version}` };
}

function runLibraries(folder: string, installed: string): ExtractorRun[] {
  const args = [...process.execArgv, scriptPath('run-library.ts'), folder, installed];
  return ['defuddle', 'readability'].map((name) => runOther(name, process.execPath, [...args, name]));
}

function printMisses(articles: Article[], { pages }: ExtractorRun): void {
  for (const [index, article] of articles.entries()) {
    if (!isTuning(index)) continue;
    const { text, date } = pages[index];
    const found = passagesIn(text, article.with);
    for (const lost of article.with.filter((one) => !found.includes(one))) console.log(`${article.file} lost: ${lost}`);
    for (const kept of passagesIn(text, article.without)) console.log(`${article.file} kept: ${kept}`);
    if (article.date && date !== article.date) console.log(`${article.file} date: ${date}, not ${article.date}`);
  }
}

const { values } = parseArgs({
  options: { python: { type: 'string' }, libraries: { type: 'string' }, misses: { type: 'boolean' } },
});
const folder = join(process.env.ROOKERY_TEST_DATA ?? '', 'data', 'articles');
if (!existsSync(join(folder, 'expected.jsonl'))) {
  console.error('Set ROOKERY_TEST_DATA to a folder that holds data/articles/, as CONTRIBUTING.md describes.');
  process.exit(2);
}
const articles = loadArticles(folder);
const ours = await runRookery(articles);
const theirs =
  values.python === undefined
    ? undefined
    : runOther('trafilatura', values.python, [scriptPath('run_trafilatura.py'), folder]);
const scoreOf = ({ pages }: ExtractorRun, has: (index: number) => boolean) =>
  scoreArticles(articles.flatMap((article, index) => (has(index) ? [[article, pages[index]]] : [])));
const PARTS = { all: () => true, 'tuning half': isTuning, 'other half': (index: number) => !isTuning(index) };
const libraries = values.libraries === undefined ? [] : runLibraries(folder, values.libraries);
const runs = [ours, ...(theirs === undefined ? [] : [theirs]), ...libraries];

if (values.misses) printMisses(articles, ours);
printTable(
  runs.flatMap((run) => Object.entries(PARTS).map(([pages, has]) => ({ run: run.name, pages, ...scoreOf(run, has) }))),
  3,
);
const perPage = (seconds: number): number => (1000 * seconds) / articles.length;
printTable(
  runs.map(({ name, seconds, textSeconds = seconds }) => ({
    run: name,
    'CPU ms a page': perPage(seconds),
    'text alone': perPage(textSeconds),
  })),
);
for (const [index, reason] of ours.refused) console.log(`not stored: ${articles[index].file}, ${reason}`);
const { F, recall, dates } = scoreOf(ours, PARTS.all);
target('F is at least 0.89, with recall at least 0.93', F >= 0.89 && recall >= 0.93);
target('80% of the dates are right', dates >= 0.8);
if (theirs === undefined) console.error('To compare with trafilatura, pass --python with a Python that has it.');
else {
  target(
    "extraction takes at most a fifth of trafilatura's CPU for text and metadata",
    ours.seconds <= theirs.seconds / 5,
  );
  target('and at most a fifth of its CPU for the text alone', ours.seconds <= (theirs.textSeconds ?? 0) / 5);
}
