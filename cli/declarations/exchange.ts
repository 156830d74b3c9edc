import { type Command, Option } from 'commander';
import { act, addCommand, withSettings } from '../declare.js';

export function declareExchange(program: Command): void {
  const importing = addCommand(program, 'import', 'store the pages of JSON Lines, WARC or bookmark files', [
    'import pages.jsonl more.jsonl.gz',
    'import --private - < notes.jsonl',
    'import --publish site.warc.gz',
    'import bookmarks.html',
  ])
    .argument('<FILE...>', 'gzipped or not; - is standard input')
    .option('--private', 'keep the pages of JSON Lines on this node')
    .addOption(new Option('--publish', 'share the pages of WARC and bookmark files').conflicts('private'));
  act(withSettings(importing), async (call) =>
    (await import('../commands/import.js')).importFiles(call, importing.args, importing.opts()),
  );

  const exporting = addCommand(program, 'export', 'print the stored pages as JSON Lines, private ones included', [
    'export > pages.jsonl',
    'export --swarm | gzip > swarm.jsonl.gz',
  ]).option('--swarm', "all of the swarm's pages, and not only this node's share");
  act(withSettings(exporting), async (call) =>
    (await import('../commands/export.js')).exportPages(call, exporting.opts()),
  );

  const mcp = addCommand(program, 'mcp', 'let an assistant search, as an MCP server on stdio', [
    'mcp',
    'mcp --allow-private --allow-crawl',
  ])
    .option('--allow-private', 'let it find and read private pages')
    .option('--allow-crawl', 'let it crawl public sites');
  act(mcp, async (call) => (await import('../commands/mcp.js')).serveMcp(call, mcp.opts()));
}
