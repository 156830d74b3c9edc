import { resolve } from 'node:path';
import { Argument, Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { defaultFolder, SCOPES, type SettingFlag, settingFlags, VERSION } from '../node/mod.js';
import type { Invocation } from './connect.js';
import { wrongUsage } from './failure.js';

/** Hides an argument's leading dash from the parser. No real argument can hold this character. */
const AS_TEXT = '\0';

const EXAMPLES: Record<string, string[]> = {
  rookery: [
    'demo',
    'crawl https://example.org/docs/',
    'search install guide',
    'start --bootstrap /ip4/192.0.2.7/tcp/4747',
  ],
  start: [
    'start',
    'start --listen /ip4/0.0.0.0/tcp/4747',
    'start --bootstrap /ip4/192.0.2.7/tcp/4747',
    'start --forget allow-net',
  ],
  demo: ['demo', 'demo --nodes 8 --layout ifg'],
  crawl: ['crawl https://example.org/docs/', 'crawl --scope host --max-pages 500 --private https://example.org/'],
  jobs: ['jobs', 'jobs pause 3f9a'],
  import: ['import pages.jsonl more.jsonl.gz', 'import --private - < notes.jsonl'],
  search: ['search rook nest -crow', `search '"on the roof"' site:example.org`, 'search --explain -- --force'],
  why: ['why https://example.org/docs/faq'],
  remove: ['remove https://example.org/old', 'remove --site example.org', 'remove --job 3f9a'],
  block: ['block spam.example', 'block'],
  unblock: ['unblock spam.example'],
  status: ['status', 'status --wait --timeout 60'],
  peers: ['peers --json'],
  stop: ['stop --data ./node2'],
};

/** Each command's module is loaded only when it runs. */
export async function run(args: string[]): Promise<void> {
  const program = new Command('rookery')
    .description('A peer-to-peer web search node that answers exactly as one central index would.')
    .version(VERSION)
    .enablePositionalOptions()
    .addHelpText('after', examplesOf('rookery'))
    .configureOutput({ outputError: () => {} })
    .exitOverride();
  addSharedOptions(program);
  const withSettings = declareCommands(program);
  const named = program.commands.find((command) => command.name() === commandName(args));
  if (needsSettings(named, args)) {
    const flags = await settingFlags();
    for (const command of withSettings) addSettings(command, flags);
  }
  try {
    if (args.length === 0) program.outputHelp();
    else await program.parseAsync(named?.name() === 'search' ? markQueryText(args) : args, { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode !== 0) throw wrongUsage(usageMessage(error, named));
  }
}

/** Returns the commands that may start a node, and so take its settings. */
function declareCommands(program: Command): Command[] {
  const command = (name: string, summary: string): Command =>
    addSharedOptions(program.command(name).description(summary).addHelpText('after', examplesOf(name)));

  const start = command('start', 'run a node in the foreground');
  act(start, async (call) => (await import('./commands/start.js')).start(call));

  const demo = command('demo', 'watch a swarm on this machine crawl and search small bundled sites')
    .option('--nodes <N>', 'how many nodes, from 2 to 16', wholeNumber, 5)
    .addOption(new Option('--layout <L>', 'split the index by page or by term').choices(['ifl', 'ifg']).default('ifl'));
  act(demo, async (call) => (await import('./demo/demo.js')).demo(call, demo.opts()));

  const crawl = command('crawl', 'crawl sites until their pages are searchable; Ctrl-C pauses')
    .argument('<URL...>')
    .addOption(
      new Option('--scope <SCOPE>', "how far links are followed (default: path, the seed's folder)").choices(SCOPES),
    )
    .option('--depth <N>', 'the most links from a seed', wholeNumber)
    .option('--max-pages <N>', 'the most pages', wholeNumber)
    .option('--private', 'keep the pages on this node')
    .option('--include <PATTERN>', 'repeatable; crawl only URLs that match', collect)
    .option('--exclude <PATTERN>', 'repeatable; skip URLs that match', collect)
    .option('--keep <SELECTOR>', 'repeatable; index only the content that this CSS selector matches', collect)
    .option('--drop <SELECTOR>', 'repeatable; leave out the content that it matches', collect)
    .option('--detach', 'leave the job to the running node, and return');
  act(crawl, async (call) => (await import('./commands/crawl.js')).crawl(call, crawl.args, crawl.opts()));

  const jobs = command('jobs', 'list, pause, resume or cancel crawl jobs')
    .addArgument(new Argument('[ACTION]').choices(['list', 'pause', 'resume', 'cancel']))
    .argument('[ID]', "a job's id, or its first characters");
  act(jobs, async (call) => (await import('./commands/jobs.js')).jobs(call, jobs.args));

  const importing = command('import', 'store the pages of JSON Lines files')
    .argument('<FILE...>', 'gzipped or not; - is standard input')
    .option('--private', 'keep the pages on this node');
  act(importing, async (call) =>
    (await import('./commands/import.js')).importFiles(call, importing.args, importing.opts()),
  );

  const search = command('search', 'search the swarm')
    .argument('<QUERY...>', 'words, "phrases", OR, -word, prefix*, site:, intitle:, lang: and more')
    .option('--limit <N>', 'how many results (default: 10)', wholeNumber)
    .option('--offset <N>', 'how many to skip', wholeNumber)
    .option('--match <MODE>', 'all words, any word, or auto: all, then any if few pages have all (default: auto)')
    .option('--plan <PLAN>', "broadcast, fagin, threshold or routed (default: the swarm's)")
    .option('--explain', "show the parsed query, the plan's rounds and each score")
    .option('--local', 'ask no peer');
  act(search, async (call) =>
    (await import('./commands/search.js')).search(call, search.args.join(' ').replaceAll(AS_TEXT, ''), search.opts()),
  );

  const why = command('why', 'say when and by whom a URL was indexed, or what kept it out').argument('<URL>');
  act(why, async (call) => (await import('./commands/pages.js')).why(call, why.args[0]));

  const remove = command('remove', 'hide pages here, and delete from the swarm those that only this node brought')
    .argument('[URL...]')
    .option('--site <HOST>', 'all pages of a site')
    .option('--job <ID>', 'all pages of a job');
  act(remove, async (call) => (await import('./commands/pages.js')).remove(call, remove.args, remove.opts()));

  const block = command('block', 'neither show, crawl nor hold a host; with none, list the blocked').argument(
    '[HOST...]',
  );
  act(block, async (call) => (await import('./commands/pages.js')).block(call, block.args));

  const unblock = command('unblock', 'lift blocks').argument('<HOST...>');
  act(unblock, async (call) => (await import('./commands/pages.js')).unblock(call, unblock.args));

  const status = command('status', 'tell how the running node and its swarm stand')
    .option('--wait', 'return when nothing is left to crawl, publish, repair or rank')
    .option('--timeout <S>', 'with --wait, fail after this many seconds', seconds);
  act(status, async (call) => (await import('./commands/status.js')).status(call, status.opts()));

  act(command('peers', 'list the members, with their hosts and partitions'), async (call) =>
    (await import('./commands/status.js')).peers(call),
  );
  act(command('stop', 'stop the running node'), async (call) => (await import('./commands/stop.js')).stop(call));
  return [start, crawl, importing, search];
}

/** A setting's option, as against one of the command's own. */
class SettingOption extends Option {}

function act(command: Command, action: (invocation: Invocation) => Promise<void>): void {
  command.action(async () => {
    const options = command.optsWithGlobals<
      { data?: string; json?: true; forget?: string[] } & Record<string, unknown>
    >();
    const given = command.options
      .filter((option) => option instanceof SettingOption)
      .map((option) => option.attributeName());
    const data = options.data ?? (process.env.ROOKERY_DATA || (await defaultFolder()));
    if (data === '') throw wrongUsage('--data is empty; name a folder');
    await action({
      folder: resolve(data.replace(AS_TEXT, '')),
      json: options.json === true,
      settings: Object.fromEntries(given.filter((name) => name in options).map((name) => [name, options[name]])),
      forget: options.forget ?? [],
    });
  });
}

function addSharedOptions(command: Command): Command {
  return command
    .option('--data <DIR>', "the data folder (default: $ROOKERY_DATA, or the platform's)")
    .option('--json', 'print JSON');
}

function addSettings(command: Command, flags: SettingFlag[]): void {
  const heading = `Settings${command.name() === 'start' ? '' : ' for when no node is running'}, which the folder remembers:`;
  for (const { flag, value, repeatable, help } of flags) {
    const option = new SettingOption(value === undefined ? flag : `${flag} <${value}>`, help).helpGroup(heading);
    command.addOption(repeatable ? option.argParser(collect) : option);
  }
  command.addOption(
    new Option('--forget <NAME>', 'repeatable; drop a remembered setting, like allow-net, or all')
      .argParser(collect)
      .helpGroup(heading),
  );
}

/** The settings' schema takes longer to load than a search takes, so it is left out when no flag can be a setting. */
function needsSettings(command: Command | undefined, args: string[]): boolean {
  if (command === undefined) return args.includes('help');
  const own = command.options.map(({ long }) => long);
  return args.some((arg) => arg === '-h' || (/^--./.test(arg) && !own.includes(arg.split('=')[0])));
}

function commandName(args: string[]): string | undefined {
  return args.find((arg, i) => !arg.startsWith('-') && args[i - 1] !== '--data');
}

/** In a search only `--name` is a flag: `-word` and anything with a space in its name are query text. */
function markQueryText(args: string[]): string[] {
  const start = args.indexOf('search');
  if (args.length === start + 2 && args.at(-1) === '-h') return args;
  return args.map((arg, i) => (i > start && /^-[^-]|^--[^=]*\s/.test(arg) ? AS_TEXT + arg : arg));
}

function usageMessage({ code, message }: CommanderError, command: Command | undefined): string {
  const [cause, suggestion] = message
    .replace(/^error: /, '')
    .replaceAll(AS_TEXT, '')
    .split('\n(Did you mean ');
  const help = `see "rookery ${command ? `${command.name()} ` : ''}--help"`;
  if (code === 'commander.help') return `no command is given; ${help}`;
  const mend = suggestion === undefined ? help : `did you mean ${suggestion.replace(/\)$/, '')}`;
  const asText = code === 'commander.unknownOption' && command?.name() === 'search';
  return `${cause.replace(/\.$/, '')}; ${mend}${asText ? ' (to search for it, put -- before the query)' : ''}`;
}

function examplesOf(name: string): string {
  return `\nExamples:\n${EXAMPLES[name].map((example) => `  rookery ${example}`).join('\n')}`;
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number');
  return Number(text);
}

function seconds(text: string): number {
  if (!/^\d+(\.\d+)?$/.test(text)) throw new InvalidArgumentError('It must be a number of seconds');
  return Number(text);
}
