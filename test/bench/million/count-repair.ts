// Counts the bytes that two replicas exchange on loopback to find and repair one page that differs.
// Arguments: FOLDER FOLDER PAGES. Both folders are copies of one that holds these pages, and are spoilt.
import { setTimeout as delay } from 'node:timers/promises';
import { pageId } from '../../../index/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import type * as Runs from '../../../node/daemon/run.js';
import { recordEntry } from '../../../node/pages/entry.js';
import type * as LevelStore from '../../../node/storage/level-store.js';
import { section } from '../../../node/storage/sections.js';
import { openRecord, Part, signRecord } from '../../../protocol/mod.js';
import { mean, median } from '../figures.js';
import { built } from './built.js';
import { firstPages } from './corpus-files.js';

const REPAIRS = 5;
const SAMPLED_PAGES = 2000;
const TIMEOUT_MS = 120_000;
const POLL_MS = 10;

const { openRun } = await built<typeof Runs>('node/daemon/run.js');
const { openLevel } = await built<typeof LevelStore>('node/storage/level-store.js');
const [firstFolder, secondFolder, pageFile] = process.argv.slice(2);

async function start(folder: string, bootstrap: string[]): Promise<Node> {
  const log = { debug() {}, info() {}, warn: console.error, error: console.error };
  const given = { listen: ['/ip4/127.0.0.1/tcp/0'], bootstrap };
  const { node } = await openRun({ folder, given, forgotten: [], visitor: false, log });
  // A new member would start link analysis, whose messages are no part of a repair.
  await node.links.stop();
  return node;
}

async function until(what: string, isSo: () => boolean): Promise<void> {
  for (const end = Date.now() + TIMEOUT_MS; !isSo(); await delay(POLL_MS))
    if (Date.now() > end) throw new Error(`timed out waiting for ${what}`);
}

// Without the first node's key, the second copy joins as a new member that has every partition already.
const store = await openLevel(secondFolder, false);
await (await section(store, 'daemon')).clear();
await store.close();
const first = await start(firstFolder, []);
const second = await start(secondFolder, first.world.transport.addresses());
const isIdle = () => [first, second].every(({ swarm, repair }) => swarm.roster.active().length === 2 && !repair.busy);
await until('the replicas to meet', isIdle);

let bytes = 0;
for (const { transport } of [first.world, second.world]) {
  const request = transport.request.bind(transport);
  transport.request = async (peer, message, signal) => {
    const answer = await request(peer, message, signal);
    bytes += message.length + answer.length;
    return answer;
  };
}

const ids = (await firstPages(pageFile, SAMPLED_PAGES)).map(({ url }) => pageId(url));
const costs: number[] = [];
for (const id of ids.slice(-REPAIRS)) {
  const { header, ...body } = first.shared.pages.record(id)!;
  const counter = header.counter + 1;
  const newer = signRecord(first.swarm.recordSigner, { ...header, counter }, body);
  bytes = 0;
  await first.shared.pages.write([recordEntry(openRecord(newer), newer)]);
  second.repair.auditAll();
  await until('the repair', () => second.shared.pages.version(id, Part.record)?.counter === counter && isIdle());
  costs.push(bytes);
}
const recordBytes = mean(ids.map((id) => first.shared.pages.bytes(id, Part.record)!.length));
console.log(JSON.stringify({ 'repair of one page, bytes': median(costs), 'signed page, bytes': recordBytes }));
process.exit();
