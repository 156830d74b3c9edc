#!/usr/bin/env node
// A small web of real documentation sites on loopback addresses. See README.md.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { apt, fetchSet } from './lib/fetch.mjs';
import { knownItems } from './lib/known-items.mjs';
import { serve } from './lib/serve.mjs';
import { DEFAULT_PORT, catalogue, isPage, originOf, selectSites, servedFiles } from './lib/sites.mjs';

export { DEFAULT_PORT, catalogue, fetchSet, serve };

const USAGE = `usage: offline-web.mjs COMMAND SET [--only a,b] [--sites FILE]
  fetch SET                              download and prepare the sites
  serve SET [--port N] [--log FILE]      serve them until SIGTERM (default port ${DEFAULT_PORT}; 0 picks one)
  text SET [--port N]                    JSON Lines of {url, title, text}
  queries SET                            500 speed queries, one per line
  known-items SET [--count N] [--seed N] JSON Lines of {query, site, paths}`;

const PYTHON = '/usr/bin/python3'; // Debian's own, which sees python3-lxml

function extract(mode, set, options) {
  const pages = selectSites(set, options).map((site) =>
    servedFiles(site)
      .filter(({ file, link }) => isPage(file) && !link)
      .map(({ file }) => [
        new URL(originOf(site, options.port) + file.replace(/[%?#]/g, encodeURIComponent)).href,
        site.dir + file,
      ]),
  );
  if (spawnSync(PYTHON, ['-c', 'import lxml']).status !== 0)
    apt(['install', '-y', '--no-install-recommends', 'python3-lxml']);
  const script = fileURLToPath(new URL('lib/text.py', import.meta.url));
  process.exitCode =
    spawnSync(PYTHON, [script, mode], { input: JSON.stringify(pages), stdio: ['pipe', 'inherit', 'inherit'] }).status ??
    1;
}

const COMMANDS = {
  fetch: fetchSet,
  async serve(set, options) {
    const { sites, close } = await serve(set, options);
    const stop = () => void close();
    process.once('SIGTERM', stop).once('SIGINT', stop);
    console.log(JSON.stringify({ sites }));
  },
  text: (set, options) => extract('text', set, options),
  queries: (set, options) => extract('queries', set, options),
  'known-items': (set, options) =>
    console.log(
      knownItems(selectSites(set, options), options)
        .map((item) => JSON.stringify(item))
        .join('\n'),
    ),
};

async function main() {
  const options = Object.fromEntries(
    ['sites', 'only', 'port', 'log', 'count', 'seed'].map((name) => [name, { type: 'string' }]),
  );
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const [command, set] = positionals;
  if (positionals.length !== 2 || !Object.hasOwn(COMMANDS, command)) throw new Error(USAGE);
  const integer = (name) => {
    if (values[name] === undefined) return undefined;
    if (!/^\d+$/.test(values[name])) throw new Error(`--${name} takes a whole number`);
    return Number(values[name]);
  };
  await COMMANDS[command](set, {
    sitesFile: values.sites,
    only: values.only?.split(','),
    log: values.log,
    port: integer('port'),
    count: integer('count'),
    seed: integer('seed'),
  });
}

if (fs.existsSync(process.argv[1] ?? '') && fs.realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  main().catch((error) => {
    console.error(error.message);
    process.exitCode = 1;
  });
}
