import type { Command } from 'commander';
import { act, addCommand, withSettings } from '../declare.js';

export function declareExchange(program: Command): void {
  const importing = addCommand(program, 'import', 'store the pages of JSON Lines files', [
    'import pages.jsonl more.jsonl.gz',
    'import --private - < notes.jsonl',
  ])
    .argument('<FILE...>', 'gzipped or not; - is standard input')
    .option('--private', 'keep the pages on this node');
  act(withSettings(importing), async (call) =>
    (await import('../commands/import.js')).importFiles(call, importing.args, importing.opts()),
  );
}
