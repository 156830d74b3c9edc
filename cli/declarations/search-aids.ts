import { Argument, type Command } from 'commander';
import { addCommand, setAction, wholeNumber } from './declare.js';

/** Declares the commands with which an operator widens or adjusts the searches of their own node. */
export function declareSearchAids(program: Command): void {
  const source = addCommand(program, 'source', 'list, add or remove the other engines that "search --sources" asks', [
    'source add https://wiki.example.org/',
    'source add --name web --public https://searx.example.org/',
    'source remove web',
  ])
    .addArgument(new Argument('[ACTION]', 'list by default').choices(['list', 'add', 'remove']))
    .argument('[URL|NAME]', 'a rookery node, YaCy, SearXNG, MediaWiki or OpenSearch description; or what to remove')
    .option('--name <NAME>', 'what results call it (default: its own name)')
    .option('--public', "let this node's visitors ask it too");
  setAction(source, async () => (await import('../commands/source.js')).source);

  const synonyms = addCommand(program, 'synonyms', "show or replace the synonyms that apply to this node's searches", [
    'synonyms set synonyms.txt',
    'synonyms > synonyms.txt',
    'synonyms clear',
  ])
    .addArgument(new Argument('[ACTION]', 'list by default').choices(['list', 'set', 'clear']))
    .argument('[FILE]', 'in Solr\'s format, with lines like "tv, television"; - reads standard input');
  setAction(synonyms, async () => (await import('../commands/synonyms.js')).synonyms);

  const clicks = addCommand(program, 'clicks', 'learn from the results that you choose, or list or erase them', [
    'clicks on',
    'clicks add --query "rook nest" --url https://example.org/nests',
    'clicks erase --query "rook nest"',
    'clicks erase',
  ])
    .addArgument(new Argument('[ACTION]', 'list by default').choices(['list', 'on', 'off', 'add', 'erase']))
    .option('--query <TEXT>', 'the query of the click to add, or of those to erase')
    .option('--url <URL>', 'the result that was chosen')
    .option('--position <N>', 'where it stood in the list (default: where it stands now)', wholeNumber);
  setAction(clicks, async () => (await import('../commands/clicks.js')).clicks);
}
