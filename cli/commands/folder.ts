import { resolve } from 'node:path';
import {
  type Client,
  describeRemoval,
  type FolderStatus,
  folderSummary,
  readFileAddress,
  shownAddress,
} from '../../node/mod.js';
import { type Invocation, withNode } from '../client/connect.js';
import { wrongUsage } from '../terminal/failure.js';
import { interruptSignal } from '../terminal/interruption.js';
import { clean, figure, printResult, progress } from '../terminal/output.js';

const POLL_MS = 1000;
/** A list waits this long for the changes to be read, so that it seldom has to say that they are still being read. */
const LIST_WAIT_MS = 3000;
const PROBLEMS_AFTER_ADDING = 10;

export async function folder(
  invocation: Invocation,
  action: 'list' | 'add' | 'remove' = 'list',
  typed: string | undefined,
): Promise<void> {
  if (action === 'list' ? typed !== undefined : !typed) {
    throw wrongUsage('write "folder add PATH", "folder remove PATH" or "folder list"');
  }
  if (typed === undefined) return withNode(invocation, 'read', (client) => list(invocation, client));
  // The node may run in another working directory, and as another user with another home.
  const path = shownAddress(readFileAddress(typed) ?? readFileAddress(resolve(typed))!);
  if (action === 'add') return withNode(invocation, 'work', (client) => add(invocation, client, path));
  const answer = await withNode(invocation, 'change', (client) => client.post('/folders/remove', { path }));
  printResult(invocation.json, answer, [clean(describeRemoval(answer))]);
}

async function list({ json }: Invocation, client: Client): Promise<void> {
  const answer = await client.get('/folders', { waitMs: LIST_WAIT_MS });
  const lines = answer.folders.flatMap((found) => folderLines(found, Infinity));
  printResult(
    json,
    answer,
    lines.length > 0 ? lines : ['No folder is followed. Add one with "rookery folder add PATH".'],
  );
}

async function add({ json }: Invocation, client: Client, path: string): Promise<void> {
  let added = await client.post('/folders', { path });
  while (added.state === 'reading') {
    const { folders } = await client.get('/folders', { waitMs: POLL_MS }, interruptSignal());
    const found = folders.find((each) => each.path === added.path);
    if (found === undefined) throw wrongUsage(`${added.path} was removed while it was being read`);
    added = found;
    if (added.state === 'reading') progress(`${added.path}: ${folderSummary(added)}`);
  }
  const advice =
    added.pages > 0
      ? 'The pages are private: they stay on this node. Find them with "rookery search".'
      : 'It has no document to index yet. "rookery why FILE" says why a file is left out.';
  printResult(json, added, [...folderLines(added, PROBLEMS_AFTER_ADDING), advice]);
}

function folderLines(found: FolderStatus, mostProblems: number): string[] {
  const listed = found.problems.slice(0, mostProblems);
  const more = found.unread - listed.length;
  return [
    `${found.path}: ${folderSummary(found)}`,
    ...listed.map(({ path, reason }) => `  ${path}: ${reason}`),
    ...(more > 0 ? [`  and ${figure(more)} more; "rookery why FILE" gives the cause for any file`] : []),
  ].map(clean);
}
