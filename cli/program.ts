import { Command, CommanderError, Option } from 'commander';
import { type SettingFlag, settingFlags, VERSION } from '../node/mod.js';
import { declareCrawling } from './declarations/crawling.js';
import { addSharedOptions, collect, examplesText, startsNode } from './declarations/declare.js';
import { declareFolders } from './declarations/folders.js';
import { declareImportExport } from './declarations/import-export.js';
import { declareMaintenance } from './declarations/maintenance.js';
import { declareMembership } from './declarations/membership.js';
import { declareModel } from './declarations/model.js';
import { declareRunning } from './declarations/running.js';
import { declareSearchAids } from './declarations/search-aids.js';
import { declareSearch } from './declarations/search.js';
import { findCommand, LITERAL_MARK } from './terminal/arguments.js';
import { wrongUsage } from './terminal/failure.js';

const EXAMPLES = [
  'demo',
  'crawl https://example.org/docs/',
  'search install guide',
  'start --bootstrap /ip4/192.0.2.7/tcp/4747',
];

export async function run(args: string[]): Promise<void> {
  const program = new Command('rookery')
    .description('A peer-to-peer web search node that answers exactly as one central index would.')
    .version(VERSION)
    .enablePositionalOptions()
    .addHelpText('after', examplesText(EXAMPLES))
    .configureOutput({ outputError: () => {} })
    .exitOverride();
  addSharedOptions(program);
  declareRunning(program);
  declareSearch(program);
  declareModel(program);
  declareSearchAids(program);
  declareCrawling(program);
  declareFolders(program);
  declareImportExport(program);
  declareMembership(program);
  declareMaintenance(program);
  const named = findCommand(program, args);
  if (needsSettings(named, args)) {
    const flags = await settingFlags();
    for (const command of program.commands.filter(startsNode)) addSettings(command, flags);
  }
  try {
    if (args.length === 0) program.outputHelp();
    else await program.parseAsync(named?.name() === 'search' ? markQueryText(args) : args, { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode !== 0) throw wrongUsage(usageMessage(error, named));
  }
}

function addSettings(command: Command, flags: SettingFlag[]): void {
  const alwaysApply = ['start', 'service'].includes(command.name());
  const heading = `Settings${alwaysApply ? '' : ' for when no node is running'}, which the folder remembers:`;
  for (const { flag, value, repeatable, help } of flags) {
    const option = new Option(value === undefined ? flag : `${flag} <${value}>`, help).helpGroup(heading);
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
  if (command.name() === 'completion-server') return args.slice(2).some((word) => word.startsWith('-'));
  const own = command.options.map(({ long }) => long);
  return args.some((arg) => arg === '-h' || (/^--./.test(arg) && !own.includes(arg.split('=')[0])));
}

/** In a search, only `--name` is a flag. `-word`, and `--name` with a space in it, are marked as query text. */
function markQueryText(args: string[]): string[] {
  const start = args.indexOf('search');
  if (args.length === start + 2 && args.at(-1) === '-h') return args;
  return args.map((arg, i) => (i > start && /^-[^-]|^--[^=]*\s/.test(arg) ? LITERAL_MARK + arg : arg));
}

function usageMessage({ code, message }: CommanderError, command: Command | undefined): string {
  const [cause, suggestion] = message
    .replace(/^error: /, '')
    .replaceAll(LITERAL_MARK, '')
    .split('\n(Did you mean ');
  const help = `see "rookery ${command ? `${command.name()} ` : ''}--help"`;
  if (code === 'commander.help') return `no command is given; ${help}`;
  const advice = suggestion === undefined ? help : `did you mean ${suggestion.replace(/\)$/, '')}`;
  const asText = code === 'commander.unknownOption' && command?.name() === 'search';
  return `${cause.replace(/\.$/, '')}; ${advice}${asText ? ' (to search for it, put -- before the query)' : ''}`;
}
