import { constants, createReadStream } from 'node:fs';
import { access, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import {
  type Client,
  describePlace,
  type ImportCounts,
  type ImportEvent,
  type ImportOptions,
  isZim,
  type JobStatus,
  NodeError,
  type Place,
} from '../../node/mod.js';
import { type Invocation, withNode } from '../client/connect.js';
import { untilSearchable } from '../client/waiting.js';
import { FAILED, wrongUsage } from '../terminal/failure.js';
import { interruptSignal } from '../terminal/interruption.js';
import { clean, count, figure, note, printResult, progress } from '../terminal/output.js';
import { followJob, hasFetchedAll, warnOfUnfetched } from './crawl.js';

const STDIN = '-';
const NO_COUNTS: ImportCounts = { shared: 0, private: 0, aliases: 0, queued: 0, skipped: 0, refused: 0 };

interface ImportSummary extends ImportCounts {
  /** Only the first 1,000 refusals of each file are listed. */
  refusals: ({ file: string; reason: string } & Place)[];
  /** Only the first 20 warnings of each file are listed. */
  warnings?: ImportSummary['refusals'];
  /** These jobs crawl the bookmarked pages. */
  jobs: JobStatus[];
  /** Counts the lines and records that an interrupted import had stored. */
  resumed?: number;
  stopped?: string;
}

type KeptCheckpoints = NonNullable<Extract<ImportEvent, { event: 'done' }>['kept']>;

export async function importFiles(invocation: Invocation, files: string[], options: ImportOptions): Promise<void> {
  if (files.indexOf(STDIN) !== files.lastIndexOf(STDIN))
    throw wrongUsage('standard input can be read once; give - once');
  for (const file of files) if (file !== STDIN) await checkReadable(file);
  await withNode(invocation, 'work', async (client) => {
    const report: ImportSummary = { ...NO_COUNTS, refusals: [], jobs: [] };
    const kept: KeptCheckpoints[] = [];
    for (const [i, file] of files.entries()) {
      if (report.stopped !== undefined) break;
      // A later file's pages replace an earlier one's, so after a file that has changed, nothing is passed over.
      const restart = options.restart ?? (kept.some(({ unchanged }) => !unchanged) || undefined);
      const given = { private: options.private, publish: options.publish, baseUrl: options.baseUrl };
      kept.push(...(await send(client, file, { ...given, restart, keep: i < files.length - 1 || undefined }, report)));
    }
    if (kept.length > 0 && report.stopped === undefined) {
      await client.post('/import/finish', { ids: kept.map(({ id }) => id) });
    }
    if ((report.queued === 0 || report.stopped === undefined) && !interruptSignal().aborted)
      await untilSearchable(client);
    const imported = report.jobs.reduce((sum, { pages }) => sum + pages, report.shared + report.private);
    printResult(invocation.json, { imported, ...report }, summary(report, options));
    if (report.stopped !== undefined) note(`rookery: ${clean(report.stopped)}`);
    if (report.refused > 0 || report.stopped !== undefined) process.exitCode = FAILED;
  });
}

/** Every file is checked first, so that a mistyped name is reported before any page is imported. */
async function checkReadable(file: string): Promise<void> {
  const why = await access(file, constants.R_OK).then(
    async () => ((await stat(file)).isDirectory() ? 'it is a folder; name the files in it' : undefined),
    ({ code }: NodeJS.ErrnoException) =>
      code === 'EACCES' ? 'permission is denied; make it readable' : 'there is no such file; check its name',
  );
  if (why !== undefined) throw new NodeError('bad-file', `cannot import ${file}: ${why}`);
}

/** Yields the node's events, and adds to those of progress how much of the file has been sent. */
async function* upload(client: Client, file: string, options: ImportOptions): AsyncGenerator<ImportEvent> {
  const facts = file === STDIN ? undefined : await stat(file);
  if (facts?.isFile() && isZim(await buffer(createReadStream(file, { end: 3 })))) {
    try {
      yield* client.import(Readable.from([]), { ...options, path: resolve(file) }, interruptSignal());
      return;
    } catch (error) {
      if (!(error instanceof NodeError) || error.code !== 'bad-file') throw error;
      note(clean(`The node may not read ${file} itself, so it gets a copy for the time of the import.`));
    }
  }
  const bytes = facts && createReadStream(file);
  for await (const event of client.import(bytes ?? process.stdin, options, interruptSignal())) {
    const sent = bytes && facts.size > 0 ? bytes.bytesRead / facts.size : undefined;
    yield event.event === 'progress' ? { ...event, fraction: event.fraction ?? sent } : event;
  }
}

function progressLine(event: Extract<ImportEvent, { event: 'progress' }>, name: string): string {
  const { shared, private: kept, resumed, fraction } = event;
  // The last pages are stored a little after they are read.
  const percent = fraction === undefined ? '' : `${Math.min(99, Math.floor(100 * fraction))}%: `;
  const before = resumed === undefined ? '' : `, after ${figure(resumed)} from before,`;
  return `${percent}${count(shared + kept, 'page')} stored${before} from ${name}`;
}

async function send(
  client: Client,
  file: string,
  options: ImportOptions,
  report: ImportSummary,
): Promise<KeptCheckpoints[]> {
  const name = file === STDIN ? 'stdin' : file;
  const kept: KeptCheckpoints[] = [];
  let [reported, warned] = [0, 0];
  for await (const event of upload(client, file, options)) {
    if (event.event === 'refused') {
      const { event: _, ...refusal } = event;
      reported++;
      report.refusals.push({ file: name, ...refusal });
      note(clean(`rookery: ${name}, ${describePlace(refusal)}: ${refusal.reason}`));
    } else if (event.event === 'warning') {
      const { event: _, ...warning } = event;
      warned++;
      (report.warnings ??= []).push({ file: name, ...warning });
      note(clean(`warning: ${name}, ${describePlace(warning)}: ${warning.reason}`));
    } else if (event.event === 'progress') {
      progress(progressLine(event, name));
    } else {
      for (const kind of Object.keys(NO_COUNTS) as (keyof ImportCounts)[]) report[kind] += event[kind];
      if (event.resumed) report.resumed = (report.resumed ?? 0) + event.resumed;
      if (event.kept) kept.push(event.kept);
      if (event.refused > reported) note(clean(`rookery: ${name}: ${figure(event.refused - reported)} more refused`));
      const unshown = (event.warnings ?? 0) - warned;
      if (unshown > 0) note(clean(`warning: ${name}: ${figure(unshown)} more like these`));
      if (event.withdrawn) note(`Withdrew ${count(event.withdrawn, 'page')} that this node had shared before.`);
      if (event.stopped !== undefined) report.stopped = `${name}: ${event.stopped}`;
      for (const id of event.jobs) await crawlBookmarks(client, id, name, report);
    }
  }
  return kept;
}

/** A bookmark that cannot be fetched gets a warning. The import fails only if none can be fetched. */
async function crawlBookmarks(client: Client, id: string, name: string, report: ImportSummary): Promise<void> {
  note(clean(`Job ${id} fetches the pages that ${name} names.`));
  const job = await followJob(client, await client.job(id));
  report.jobs.push(job);
  warnOfUnfetched(job);
  const failed = job.seeds.filter(({ state }) => state === 'failed');
  for (const { url, cause } of failed) note(clean(`warning: cannot fetch ${url}: ${cause}`));
  if (!hasFetchedAll(job)) report.stopped = `${name}: job ${id} is ${job.state}; the same command goes on with it`;
  else if (job.pages === 0 && failed.length > 0) {
    report.stopped = `${name}: no bookmark could be fetched; check the network, and import the file again`;
  }
}

const SHARING: Record<JobStatus['sharing'], string> = {
  shared: 'shared with the swarm',
  private: 'all private',
  mixed: 'shared but for those from non-public addresses',
};

function summary(report: ImportSummary, { publish }: ImportOptions): string[] {
  const { shared, private: kept, queued, skipped, refused, refusals, jobs, resumed } = report;
  const unit = refusals.every((refusal) => 'line' in refusal)
    ? 'line'
    : refusals.some((refusal) => 'byte' in refusal)
      ? 'part'
      : 'record';
  const stored = `Imported ${count(shared + kept, 'page')}: ${figure(shared)} shared with the swarm, ${figure(kept)} private.`;
  const sentences = [
    ...(jobs.length === 0 || shared + kept > 0 ? [stored] : []),
    ...jobs.map(({ pages, sharing }) => `Indexed ${count(pages, 'bookmarked page')}, ${SHARING[sharing]}.`),
    ...(resumed ? [`Went on after the ${figure(resumed)} that an interrupted import had stored.`] : []),
    ...(queued > 0 ? [`Kept ${figure(queued)} more in this node's outbox until a replica answers.`] : []),
    ...(skipped > 0 ? [`Skipped ${figure(skipped)} that had no page to index.`] : []),
    ...(refused > 0 ? [`Refused ${count(refused, unit)}.`] : []),
  ];
  const withheld =
    "Pages that are marked private, needed a login, came from a non-public address or are in an archive's list of pages are not shared.";
  return [sentences.join(' '), ...(publish && kept > 0 ? [withheld] : [])];
}
