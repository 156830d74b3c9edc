import type { Command } from 'commander';
import { addCommand, choice, decimal, setAction, wholeNumber, withSettings } from './declare.js';

const MATCH_HELP = 'the words that a page needs; by default any, and a page that lacks some ranks lower';
const PLANS = ['broadcast', 'fagin', 'threshold', 'routed'];

export function declareSearch(program: Command): void {
  const search = addCommand(program, 'search', "search the swarm and this node's private pages", [
    'search rook nest -crow',
    `search '"on the roof"' site:example.org`,
    'search --explain -- --force',
  ])
    .argument('<QUERY...>', 'words, "phrases", OR, +word, -word, ~word, prefix*, site:, intitle:, lang: and more')
    .option('--limit <N>', 'how many results, up to 100 (default: 10)', wholeNumber)
    .option('--offset <N>', 'how many to skip', wholeNumber)
    .addOption(choice('--match <MODE>', MATCH_HELP, ['auto', 'all', 'any']))
    .addOption(
      choice('--view <VIEW>', 'what to list; pages by default', ['pages', 'topics', 'images', 'authorities', 'hubs']),
    )
    .option('--topic <N>', 'list the results of one topic of --view topics', wholeNumber)
    .addOption(choice('--plan <PLAN>', "how peers are asked; the swarm's plan by default", PLANS))
    .option('--explain', "show the parsed query, the plan's rounds and each score")
    .option('--verify', 'check the results against their signed records and a second replica, and name who lies')
    .option('--no-meaning', 'go by the words alone, although a model is installed')
    .option('--no-rerank', 'leave an installed cross-encoder out')
    .option('--sources', 'also send the query to the engines of "rookery source", and fuse the lists')
    .option('--wait <MS>', 'how long to wait for the sources, up to 10000 (default: 2000)', wholeNumber)
    .option('--local', 'ask no peer');
  setAction(withSettings(search), async () => (await import('../commands/search.js')).search);

  const weight = addCommand(program, 'weight', "raise or lower a host in this node's results; with none, list them", [
    'weight docs.example.org 2',
    'weight ads.example 0.1',
    'weight',
  ])
    .argument('[HOST]', 'with its subdomains')
    .argument('[FACTOR]', 'on its scores, from 0.01 to 100; 1 forgets the host', decimal);
  setAction(weight, async () => (await import('../commands/weight.js')).weight);
}
