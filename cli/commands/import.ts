import { constants, createReadStream } from 'node:fs';
import { access, stat } from 'node:fs/promises';
import { type Client, type ImportCounts, NodeError } from '../../node/mod.js';
import { type Invocation, withNode } from '../connect.js';
import { FAILED, wrongUsage } from '../failure.js';
import { interrupted } from '../interruption.js';
import { clean, count, figure, note, print, printJson, progress } from '../terminal.js';
import { untilSearchable } from '../waiting.js';

const STDIN = '-';

interface Report extends ImportCounts {
  /** The first 1,000 of each file. */
  refusals: { file: string; line: number; reason: string }[];
  stopped?: string;
}

export async function importFiles(invocation: Invocation, files: string[], options: { private?: true }): Promise<void> {
  if (files.indexOf(STDIN) !== files.lastIndexOf(STDIN))
    throw wrongUsage('standard input can be read once; give - once');
  for (const file of files) if (file !== STDIN) await checkReadable(file);
  await withNode(invocation, 'work', async (client) => {
    const report: Report = { shared: 0, private: 0, queued: 0, refused: 0, refusals: [] };
    for (const file of files)
      if (report.stopped === undefined) await send(client, file, options.private === true, report);
    if (report.queued === 0) await untilSearchable(client);
    if (invocation.json) printJson({ imported: report.shared + report.private, ...report });
    else print(summary(report));
    if (report.stopped !== undefined) note(`rookery: ${clean(report.stopped)}`);
    if (report.refused > 0 || report.stopped !== undefined) process.exitCode = FAILED;
  });
}

/** A mistyped name is found before any page comes in. */
async function checkReadable(file: string): Promise<void> {
  const why = await access(file, constants.R_OK).then(
    async () => ((await stat(file)).isDirectory() ? 'it is a folder; name the files in it' : undefined),
    ({ code }: NodeJS.ErrnoException) =>
      code === 'EACCES' ? 'permission is denied; make it readable' : 'there is no such file; check its name',
  );
  if (why !== undefined) throw new NodeError('bad-file', `cannot import ${file}: ${why}`);
}

async function send(client: Client, file: string, isPrivate: boolean, report: Report): Promise<void> {
  const name = file === STDIN ? 'stdin' : file;
  const bytes = file === STDIN ? process.stdin : createReadStream(file);
  let reported = 0;
  for await (const event of client.import(bytes, { private: isPrivate }, interrupted())) {
    if (event.event === 'refused') {
      reported++;
      report.refusals.push({ file: name, line: event.line, reason: event.reason });
      note(clean(`rookery: ${name}, line ${event.line}: ${event.reason}`));
    } else if (event.event === 'progress') {
      progress(`${count(event.shared + event.private, 'page')} stored from ${name}`);
    } else {
      for (const kind of ['shared', 'private', 'queued', 'refused'] as const) report[kind] += event[kind];
      if (event.refused > reported)
        note(clean(`rookery: ${name}: ${count(event.refused - reported, 'more line')} refused`));
      if (event.stopped !== undefined) report.stopped = `${name}: ${event.stopped}`;
    }
  }
}

function summary({ shared, private: kept, refused }: Report): string {
  const sharing = `${figure(shared)} shared with the swarm, ${figure(kept)} private`;
  return `Imported ${count(shared + kept, 'page')}: ${sharing}.${refused > 0 ? ` Refused ${count(refused, 'line')}.` : ''}`;
}
