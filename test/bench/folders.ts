// A daemon follows a folder of mixed files. This times the first reading, single changes, a restart and a one-shot search.
// Usage: tsx test/bench/folders.ts [FILES]
import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { type Client, shownAddress } from '../../node/mod.js';
import { officeFilesOf } from '../crawl/read/office-files.js';
import { pdfOf } from '../crawl/read/pdf.js';
import { seededRandom } from '../sim/random.js';
import { rookeryJson } from '../support/cli.js';
import { median, printTable, target } from './figures.js';
import { clientOf, daemon, measure, scratchFolder } from './processes.js';

const FILES = Number(process.argv[2] ?? 10_000);
const FILES_PER_DIRECTORY = 20;
const TARGET_MS = 5000;
const GIVE_UP_MS = 120_000;
/** A fifth of the files are PDF, Office or EPUB files. */
const TYPES = [
  ...Array.from({ length: 40 }, (_, i) => ['md', 'txt', 'md', 'html'][i % 4]),
  ...'pdf pdf pdf docx pptx xlsx odt odp ods epub'.split(' '),
];
const CHANGES = 2 * new Set(TYPES).size;

const random = seededRandom(1);
const folder = scratchFolder();

/** Makes a file of 100 to 1,500 made-up words, whose frequencies follow Zipf's law. It starts with `mark`. */
function contentOf(type: string, mark: string): string | Uint8Array {
  const word = () => `w${Math.floor(50_000 ** random()).toString(36)}`;
  const lines = [
    mark,
    ...Array.from({ length: 10 + random() * 140 }, () => Array.from({ length: 10 }, word).join(' ')),
  ];
  if (type === 'txt') return lines.join('\n');
  if (type === 'md') return `# ${lines.join('\n\n')}`;
  if (type === 'html') return `<title>${mark}</title><p>${lines.join('<p>')}`;
  if (type === 'pdf') return pdfOf(lines.slice(0, 50), mark);
  return officeFilesOf(lines.join(' '))[type as 'docx'];
}

const files = Array.from({ length: FILES }, (_, n) => {
  const [type, directory] = [TYPES[n % TYPES.length], Math.floor(n / FILES_PER_DIRECTORY)];
  return { type, mark: `mark${n}x`, path: join(folder, `a${directory % 20}`, `b${directory}`, `file ${n}.${type}`) };
});
for (const { type, mark, path } of files) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, contentOf(type, mark));
}

/** Makes a change, and returns the milliseconds until a search for the word gives just these files. */
async function timeChange(client: Client, change: () => void, word: string, paths: string[]): Promise<number> {
  const started = performance.now();
  change();
  while (performance.now() - started < GIVE_UP_MS) {
    const { results } = await client.search({ query: `"${word}"` });
    if (results.map(({ url }) => shownAddress(url)).join() === paths.join()) break;
    await delay(20);
  }
  return performance.now() - started;
}

const first = await daemon();
const client = await clientOf(first);
const reading = await measure([first], () => rookeryJson(['folder', 'add', folder, '--data', first.data]));
const [read] = (await client.get('/folders', {})).folders;
printTable([{ files: read.pages, 'not read': read.unread, ...reading }]);
target('every file is indexed', read.pages === FILES);

const times: Record<string, number[]> = { edit: [], rename: [], deletion: [], 'rename of a directory': [] };
const types = [...new Set(TYPES)];
for (let i = 0; i < CHANGES; i++) {
  const { type, path } = files.find(
    (file, n) => n >= (i * FILES) / CHANGES / 2 && file.type === types[i % types.length],
  )!;
  const [word, renamed, content] = [`edit${i}x`, join(folder, `renamed ${i}.${type}`), contentOf(type, `edit${i}x`)];
  times.edit.push(await timeChange(client, () => writeFileSync(path, content), word, [path]));
  times.rename.push(await timeChange(client, () => renameSync(path, renamed), word, [renamed]));
  times.deletion.push(await timeChange(client, () => rmSync(renamed), word, []));
  const { path: other, mark } = files[FILES - 1 - i * FILES_PER_DIRECTORY];
  const [from, to] = [dirname(other), `${dirname(other)} moved`];
  times['rename of a directory'].push(
    await timeChange(client, () => renameSync(from, to), mark, [other.replace(from, to)]),
  );
}
printTable(
  Object.entries(times).map(([change, ms]) => ({
    change,
    times: ms.length,
    'median ms': median(ms),
    'worst ms': Math.max(...ms),
  })),
);
target('each change shows in results within five seconds', Math.max(...Object.values(times).flat()) < TARGET_MS);

await client.get('/folders', { waitMs: GIVE_UP_MS });
await first.stop();
const second = await daemon([], first.data);
const started = performance.now();
const { parsed, folders } = await (await clientOf(second)).get('/folders', { waitMs: GIVE_UP_MS });
const scanMs = performance.now() - started;
await second.stop();
const oneShot = await measure([], () => rookeryJson(['search', 'mark1x', '--data', first.data]));
printTable([
  {
    'parsed after a restart': parsed,
    'ms from ready to scanned': scanMs,
    'search with no node, s': oneShot.wallSeconds,
  },
]);
target(
  'a restart parses nothing',
  parsed === 0 && folders[0].state === 'current' && folders[0].pages === FILES - CHANGES,
);
process.exit();
