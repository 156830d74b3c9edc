import { createReadStream } from 'node:fs';
import { findNode, isUnused, type Merged, NodeError, storageTools } from '../../node/mod.js';
import { type Invocation, withNode } from '../client/connect.js';
import { untilSearchable } from '../client/waiting.js';
import { FAILED, wrongUsage } from '../terminal/failure.js';
import { interruptSignal } from '../terminal/interruption.js';
import { clean, count, figure, note, printResult } from '../terminal/output.js';

export async function backup({ folder, json }: Invocation, file: string): Promise<void> {
  requireName(file);
  const { hasRun, readBackup, requireIntact, saveBackup, withStore } = await storageTools();
  if ((await isUnused(folder)) || !(await hasRun(folder))) {
    throw new NodeError('bad-folder', `no node has run on ${folder}, so there is nothing to back up; check --data`);
  }
  const signal = interruptSignal();
  const running = await findNode(folder);
  const bytes = await (running === undefined
    ? withStore(folder, (store) => requireIntact(store).then(() => saveBackup(folder, store.iterator(), file, signal)))
    : saveBackup(folder, readBackup(running.client.download('/backup', {}, signal)), file, signal));
  const wrote = `Wrote ${clean(file)}, ${count(bytes, 'byte')}.`;
  printResult(json, { file, bytes }, [`${wrote} It holds the node's key and private pages, so keep it safe.`]);
}

export async function restore(invocation: Invocation, file: string): Promise<void> {
  requireName(file);
  const { folder, json } = invocation;
  const { hasStore, unpackBackup, verifyBackup } = await storageTools();
  const signal = interruptSignal();
  const isEmpty = (await isUnused(folder)) || !(await hasStore(folder));
  await verifyBackup(file, signal);
  if (isEmpty) {
    const revoked = await unpackBackup(file, folder, signal);
    if (revoked > 0) {
      note(
        `Revoked ${count(revoked, 'open invitation')}, since the backup does not know of later uses. "rookery invite" makes a new one.`,
      );
    }
    const advice = 'Start it with "rookery start", and not beside the original.';
    return printResult(json, { mode: 'node' }, [`${clean(folder)} is now the backup's node. ${advice}`]);
  }
  await withNode(invocation, 'work', async (client) => {
    const events = client.upload('/restore', createReadStream(file), {}, signal);
    for await (const { event: _, ...merged } of events) {
      if (merged.restored > 0) await untilSearchable(client);
      printResult(json, { mode: 'pages', ...merged }, [summary(merged)]);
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
