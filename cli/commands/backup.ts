import { createReadStream } from 'node:fs';
import { findNode, isUnused, type Merged, NodeError, storageTools } from '../../node/mod.js';
import { type Invocation, withNode } from '../connect.js';
import { FAILED, wrongUsage } from '../failure.js';
import { interrupted } from '../interruption.js';
import { clean, count, figure, note, print, printJson } from '../terminal.js';
import { untilSearchable } from '../waiting.js';

export async function backup({ folder, json }: Invocation, file: string): Promise<void> {
  requireName(file);
  const { hasStore, readBackup, saveBackup, withStore } = await storageTools();
  if ((await isUnused(folder)) || !(await hasStore(folder))) {
    throw new NodeError('bad-folder', `no node has run on ${folder}, so there is nothing to back up; check --data`);
  }
  const signal = interrupted();
  const running = await findNode(folder);
  const bytes = await (running === undefined
    ? withStore(folder, (store) => saveBackup(folder, store.iterator(), file, signal))
    : saveBackup(folder, readBackup(running.client.download('/backup', {}, signal)), file, signal));
  if (json) printJson({ file, bytes });
  else
    print(`Wrote ${clean(file)}, ${count(bytes, 'byte')}. It holds the node's key and private pages, so keep it safe.`);
}

export async function restore(invocation: Invocation, file: string): Promise<void> {
  requireName(file);
  const { folder, json } = invocation;
  const { hasStore, unpackBackup, verifyBackup } = await storageTools();
  const signal = interrupted();
  const isEmpty = (await isUnused(folder)) || !(await hasStore(folder));
  await verifyBackup(file, signal);
  if (isEmpty) {
    await unpackBackup(file, folder, signal);
    if (json) return printJson({ mode: 'node' });
    return print(
      `${clean(folder)} is now the backup's node. Start it with "rookery start", and not beside the original.`,
    );
  }
  await withNode(invocation, 'work', async (client) => {
    for await (const { event: _, ...merged } of client.upload<Merged & { event: string }>(
      '/restore',
      createReadStream(file),
      {},
      signal,
    )) {
      if (merged.restored > 0) await untilSearchable(client);
      if (json) printJson({ mode: 'pages', ...merged });
      else print(summary(merged));
      if (merged.failed === 0) return;
      note(
        `rookery: ${count(merged.failed, 'page')} damaged or taken by no replica; restore again when all members answer`,
      );
      process.exitCode = FAILED;
    }
  });
}

function requireName(file: string): void {
  if (file === '' || file === '-') throw wrongUsage('a backup is a file of its own; give its name');
}

function summary({ restored, private: kept, kept: there }: Merged): string {
  return `Brought back ${count(restored, 'page')}, ${figure(kept)} of them private. Left ${figure(there)} as they are now.`;
}
