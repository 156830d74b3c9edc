import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';
import { NodeError } from '../../node/mod.js';
import { type Invocation, withNode } from '../client/connect.js';
import { wrongUsage } from '../terminal/failure.js';
import { clean, count, printResult } from '../terminal/output.js';

export async function synonyms(
  invocation: Invocation,
  action: 'list' | 'set' | 'clear' = 'list',
  file?: string,
): Promise<void> {
  if ((action === 'set') !== (file !== undefined)) {
    throw wrongUsage('write "synonyms set FILE", "synonyms clear" or "synonyms list"');
  }
  await withNode(invocation, action === 'list' ? 'read' : 'change', async (client) => {
    if (action === 'list') {
      const answer = await client.get('/synonyms');
      const none = '# This node has no synonyms of its own. Give it some with "rookery synonyms set FILE".';
      return printResult(invocation.json, answer, (answer.text.trimEnd() || none).split('\n').map(clean));
    }
    const list = file === undefined ? Readable.from([]) : file === '-' ? process.stdin : createReadStream(file);
    try {
      for await (const { rules } of client.upload('/synonyms', list)) {
        printResult(invocation.json, { rules }, [`This node now has ${count(rules, 'rule')} of synonyms.`]);
      }
    } catch (error) {
      if (!(error instanceof Error && 'syscall' in error && 'code' in error)) throw error;
      throw new NodeError('bad-file', `cannot read ${file} (${String(error.code)}); check the path`, { cause: error });
    }
  });
}
