import type { Command } from 'commander';
import { act, addCommand, AS_TEXT, choice, decimal, wholeNumber, withSettings } from '../declare.js';

export function declareSearch(program: Command): void {
  const search = addCommand(program, 'search', "search the swarm and this node's private pages", [
    'search rook nest -crow',
    `search '"on the roof"' site:example.org`,
    'search --explain -- --force',
  ])
    .argument('<QUERY...>', 'words, "phrases", OR, -word, prefix*, site:, intitle:, lang: and more')
    .option('--limit <N>', 'how many results, up to 100 (default: 10)', wholeNumber)
    .option('--offset <N>', 'how many to skip', wholeNumber)
    .addOption(
      choice('--match <MODE>', 'the words that a page needs; auto, the default, is all, then any if few have all', [
        'auto',
        'all',
        'any',
      ]),
    )
    .addOption(choice('--view <VIEW>', 'what to list; pages by default', ['pages', 'images', 'authorities', 'hubs']))
    .addOption(
      choice('--plan <PLAN>', "how peers are asked; the swarm's plan by default", [
        'broadcast',
        'fagin',
        'threshold',
        'routed',
      ]),
    )
    .option('--explain', "show the parsed query, the plan's rounds and each score")
    .option('--verify', 'check the results against their signed records and a second replica, and name who lies')
    .option('--local', 'ask no peer');
  act(withSettings(search), async (call) =>
    (await import('../commands/search.js')).search(call, search.args.join(' ').replaceAll(AS_TEXT, ''), search.opts()),
  );

  const weight = addCommand(program, 'weight', "raise or lower a host in this node's results; with none, list them", [
    'weight docs.example.org 2',
    'weight ads.example 0.1',
    'weight',
  ])
    .argument('[HOST]', 'with its subdomains')
    .argument('[FACTOR]', 'on its scores, from 0.01 to 100; 1 forgets the host', decimal);
  act(weight, async (call) =>
    (await import('../commands/weight.js')).weight(call, ...(weight.processedArgs as [string?, number?])),
  );
}
