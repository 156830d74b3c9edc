import { createReadStream, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { rookeryJson, type RunningDaemon } from '../../support/cli.js';
import { sum } from '../figures.js';
import { clientOf, daemon, measure, search, waitUntil } from '../processes.js';
import { RELEASE_CACHE, releaseCommand } from '../release-build.js';
import { corpusFiles } from './corpus-files.js';
import { madeOnce } from './made-once.js';
import { attempt, type Run } from './run.js';

/** Link analysis waits for two seconds without a change, so a page this often keeps it from starting. */
const POLL_MS = 400;
const CHUNK_BYTES = 1 << 20;
const MARKERS = 16;
const SHOWN_PAGES = 100_000;
/** The file is imported in stretches that end at these shares of it. */
const STRETCHES = [0.1, 0.9, 1];

/** Returns the folder that holds a corpus. The first call of a run imports it, and records what that cost. */
export function imported(run: Run, corpus: string): Promise<string> {
  return madeOnce(join(run.folder, corpus, 'rookery'), async (data) => {
    const { pages: file } = await corpusFiles(corpus);
    const node = await daemon(['--max-disk', '1000GiB'], data);
    try {
      const stretches = [];
      for (const [i, share] of STRETCHES.entries()) {
        const range = { start: await lineStart(file, STRETCHES[i - 1] ?? 0), end: (await lineStart(file, share)) - 1 };
        const lines = createReadStream(file, { ...range, highWaterMark: CHUNK_BYTES });
        let pages = 0;
        const cost = await measure([node], async () => (pages = await importAndIndex(node, lines, `endofstretch${i}`)));
        stretches.push({ ...cost, pages });
        console.error(`${corpus}: ${pages} pages up to ${100 * share}% took ${cost.cpuSeconds.toFixed(1)} CPU s`);
      }
      const [first, , last] = stretches;
      run.record(corpus, {
        pages: sum(stretches.map(({ pages }) => pages)),
        'import, CPU s': sum(stretches.map(({ cpuSeconds }) => cpuSeconds)),
        'import, wall s': sum(stretches.map(({ wallSeconds }) => wallSeconds)),
        'import, peak MB': Math.max(...stretches.map(({ peakMb }) => peakMb)),
        'import, pages a CPU-second in the first tenth': first.pages / first.cpuSeconds,
        'import, pages a CPU-second in the last tenth': last.pages / last.cpuSeconds,
      });
      const ranking = await measure([node], () => waitUntil(node, 'settled'));
      run.record(corpus, {
        'link analysis, CPU s': ranking.cpuSeconds,
        'link analysis, wall s': ranking.wallSeconds,
        'link analysis, peak MB': ranking.peakMb,
      });
    } finally {
      await node.stop();
    }
    run.record(corpus, { 'folder, MB': bytesUnder(data) / 1e6 });
  });
}

/** The release never changes, so its folder is kept between runs. */
export function importedByRelease(corpus: string, checkout?: string): Promise<string> {
  return madeOnce(join(RELEASE_CACHE, `imported-${corpus}`), async (data) => {
    console.error(`importing ${corpus} with the release into ${data}`);
    const { pages } = await corpusFiles(corpus);
    const command = releaseCommand(checkout);
    const node = await daemon([], data, command);
    await rookeryJson(['import', '--data', data, pages], { command }).finally(() => node.stop());
  });
}

/** Imports JSON Lines, and returns the number of pages when they are stored. */
export async function importLines(node: RunningDaemon, lines: Readable): Promise<number> {
  let [pages, shown] = [0, 0];
  for await (const event of (await clientOf(node)).import(lines, {})) {
    if (event.event === 'refused' || event.event === 'warning') throw new Error(JSON.stringify(event));
    if (event.event === 'done' && event.stopped !== undefined) throw new Error(event.stopped);
    pages = event.shared;
    if (pages >= shown + SHOWN_PAGES) console.error(`  ${(shown = pages)} more pages are stored`);
  }
  return pages;
}

/**
 * Returns when the pages are indexed, and before their links are analysed. Marker pages follow them, and each partition
 * is indexed in order, so that is when the markers are found.
 */
async function importAndIndex(node: RunningDaemon, lines: Readable, marker: string): Promise<number> {
  const line = (n: number, text: string) => `${JSON.stringify({ url: `https://${marker}-${n}.example/`, text })}\n`;
  const pages = await importLines(node, lines);
  await importLines(node, Readable.from(Array.from({ length: MARKERS }, (_, n) => line(n, `${marker} ${n}`))));
  // A search that fails must not lose a long import.
  await attempt('waiting for the index', async () => {
    for (let n = MARKERS; (await search(node, { q: marker, limit: '100' })).total < MARKERS; n++)
      await Promise.all([importLines(node, Readable.from(line(n, 'waiting'))), delay(POLL_MS)]);
  });
  return pages;
}

/** Returns the offset of the first line that starts at or after this share of a file. */
async function lineStart(file: string, share: number): Promise<number> {
  let offset = Math.floor(share * statSync(file).size);
  if (offset === 0) return 0;
  for await (const chunk of createReadStream(file, { start: --offset }) as AsyncIterable<Buffer>) {
    if (chunk.includes('\n')) return offset + chunk.indexOf('\n') + 1;
    offset += chunk.length;
  }
  return offset;
}

function bytesUnder(folder: string): number {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  return sum(names.map((name) => statSync(join(folder, name)).size));
}
