import { writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { generateSwarmKey, NodeError } from '../../node/mod.js';
import type { Invocation } from '../client/connect.js';
import { clean, printResult } from '../terminal/output.js';

const CAUSES: Record<string, string | undefined> = {
  EEXIST: 'it exists, and may be the only copy of a key; name a new file',
  ENOENT: 'its folder does not exist; make that first',
};

export async function makeSwarmKey({ json }: Invocation, name: string): Promise<void> {
  const file = resolve(name);
  const key = await generateSwarmKey();
  await writeFile(file, key, { flag: 'wx', mode: 0o600, flush: true }).catch((cause: NodeJS.ErrnoException) => {
    const why = CAUSES[cause.code ?? ''] ?? `${cause.code}; check the folder's permissions and free space`;
    throw new NodeError('bad-file', `cannot write the key to ${file}: ${why}`, { cause });
  });
  const advice = 'Start the node with --swarm-key and that file; its invitations carry the key.';
  printResult(json, { file }, [`The key is in ${clean(file)}. ${advice}`]);
}
