import { type Command, Option } from 'commander';
import { addCommand, setAction, withSettings } from './declare.js';

export function declareImportExport(program: Command): void {
  const importing = addCommand(
    program,
    'import',
    'store the pages of ZIM, WARC, WET, WACZ, JSON Lines or bookmark files',
    [
      'import wikipedia_en_all_nopic.zim',
      'import pages.jsonl more.jsonl.gz',
      'import --private - < notes.jsonl',
      'import --publish site.warc.gz',
      'import bookmarks.html',
    ],
  )
    .argument('<FILE...>', 'gzipped or not; - is standard input')
    .option('--private', 'keep the pages of JSON Lines on this node')
    .addOption(new Option('--publish', 'share the pages of archives and bookmark files').conflicts('private'))
    .option('--base-url <URL>', "the address under which a ZIM archive's pages are on the web")
    .option('--restart', 'read all of a file, even if an interrupted import stored its start');
  setAction(withSettings(importing), async () => (await import('../commands/import.js')).importFiles);

  const exporting = addCommand(
    program,
    'export',
    'print the stored pages as JSON Lines, with private ones unless --swarm',
    ['export > pages.jsonl', 'export --swarm | gzip > swarm.jsonl.gz'],
  )
    .option('--swarm', "all of the swarm's shared pages, and no private one")
    .option('--with-private', "add this node's private pages to --swarm");
  setAction(withSettings(exporting), async () => (await import('../commands/export.js')).exportPages);

  const mcp = addCommand(program, 'mcp', 'let an assistant search, as an MCP server on stdio', [
    'mcp',
    'mcp --allow-private --allow-crawl',
  ])
    .option('--allow-private', 'let it find and read private pages')
    .option('--allow-crawl', 'let it crawl public sites');
  setAction(mcp, async () => (await import('../commands/mcp.js')).serveMcp);
}
