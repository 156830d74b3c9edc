import { Argument, type Command } from 'commander';
import { JOB_ACTIONS, SCOPES } from '../../node/mod.js';
import { addCommand, choice, collect, setAction, wholeNumber, withSettings } from './declare.js';

export function declareCrawling(program: Command): void {
  const crawl = addCommand(program, 'crawl', 'crawl sites until their pages are searchable; Ctrl-C pauses', [
    'crawl https://example.org/docs/',
    'crawl --scope host --max-pages 500 --private https://example.org/',
    "crawl --exclude '/old/*.html$' --keep main https://example.org/",
    'crawl --topic "tidal power" --max-pages 300 https://example.org/',
    'crawl --like https://example.org/tides/barrage',
    'crawl --forms https://example.org/catalogue',
  ])
    .argument('[URL...]')
    .addOption(
      choice(
        '--scope <SCOPE>',
        "how far links are followed (default: path, the seed's folder; web with a topic; host with forms)",
        SCOPES,
      ),
    )
    .option('--depth <N>', 'the most links from a seed', wholeNumber)
    .option('--max-pages <N>', 'the most pages; with a topic, the most fetches (default: 1000)', wholeNumber)
    .option('--topic <WORDS>', 'keep only pages on this subject, and follow the most promising links first')
    .option('--like <URL>', 'repeatable; take the subject from this example page, and start there', collect)
    .option('--forms', 'fill in search forms, to reach records that no link leads to')
    .option('--form-budget <N>', 'the most requests to one form (default: 1000)', wholeNumber)
    .option('--private', 'keep the pages on this node')
    .option('--include <PATTERN>', 'repeatable; crawl only URLs that hold this text; * is any text, $ the end', collect)
    .option('--exclude <PATTERN>', 'repeatable; skip URLs that hold it', collect)
    .option('--keep <SELECTOR>', 'repeatable; index only the content that this CSS selector matches', collect)
    .option('--drop <SELECTOR>', 'repeatable; leave out the content that it matches', collect)
    .option('--render', 'read pages that are empty without their scripts in your Chromium or Chrome')
    .option('--detach', 'leave the job to the running node, and return');
  setAction(withSettings(crawl), async () => (await import('../commands/crawl.js')).crawl);

  const jobs = addCommand(program, 'jobs', 'list or steer crawl jobs, or list what this node does for whom', [
    'jobs',
    'jobs list 3f9a',
    'jobs pause 3f9a',
    'jobs clear 3f9a',
    'jobs work',
  ])
    .addArgument(new Argument('[ACTION]').choices(['list', ...JOB_ACTIONS, 'work']))
    .argument('[ID]', "a job's id, or its first characters");
  setAction(jobs, async () => (await import('../commands/jobs.js')).jobs);

  const why = addCommand(program, 'why', 'say when and by whom a URL was indexed, or what kept it out', [
    'why https://example.org/docs/faq',
    'why ~/notes/plan.md',
  ]).argument('<URL>', 'a web address, or the path of a file');
  setAction(why, async () => (await import('../commands/pages.js')).why);

  const remove = addCommand(
    program,
    'remove',
    'hide pages here, and delete from the swarm those that only this node brought',
    ['remove https://example.org/old', 'remove --site example.org', 'remove --job 3f9a'],
  )
    .argument('[URL...]')
    .option('--site <HOST>', 'all pages of a host, or of a folder such as example.org/old/')
    .option('--job <ID>', 'all pages of a job');
  setAction(remove, async () => (await import('../commands/pages.js')).remove);

  const block = addCommand(
    program,
    'block',
    'neither show, crawl nor hold a host (its pages are hidden until unblock); with none, list the blocked',
    ['block spam.example', 'block --delete spam.example', 'block'],
  )
    .argument('[HOST...]')
    .option('--delete', 'erase the pages that no other node has');
  setAction(block, async () => (await import('../commands/pages.js')).block);

  const unblock = addCommand(program, 'unblock', 'lift blocks, and bring back the pages that they hid', [
    'unblock spam.example',
  ]).argument('<HOST...>');
  setAction(unblock, async () => (await import('../commands/pages.js')).unblock);
}
