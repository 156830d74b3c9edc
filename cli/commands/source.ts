import { type Invocation, withNode } from '../client/connect.js';
import { wrongUsage } from '../terminal/failure.js';
import { clean, printResult, table } from '../terminal/output.js';

export async function source(
  invocation: Invocation,
  action: 'list' | 'add' | 'remove' = 'list',
  target: string | undefined,
  options: { name?: string; public?: true },
): Promise<void> {
  if (action === 'list' ? target !== undefined : target === undefined) {
    throw wrongUsage('write "source add URL", "source remove NAME" or "source list"');
  }
  if (action !== 'add' && (options.name ?? options.public) !== undefined) {
    throw wrongUsage('--name and --public go with "source add"');
  }
  await withNode(invocation, action === 'list' ? 'read' : 'change', async (client) => {
    if (action === 'add') {
      const added = await client.post('/sources', { url: target!, name: options.name, public: options.public });
      return printResult(invocation.json, added, [
        clean(`Added ${added.name} (${added.kind}). "rookery search --sources" sends its query to ${added.host}.`),
      ]);
    }
    const answer = await (action === 'list'
      ? client.get('/sources')
      : client.post('/sources/remove', { name: target! }));
    const rows = answer.sources.map((row) => [row.name, row.kind, row.public ? 'anyone' : 'operator', row.url]);
    const lines =
      rows.length === 0
        ? ['No source is added. Add one with "rookery source add URL".']
        : table([['NAME', 'KIND', 'ASKED BY', 'URL'], ...rows]);
    printResult(invocation.json, answer, action === 'list' ? lines : [`Removed ${clean(target!)}.`]);
  });
}
