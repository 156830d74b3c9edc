import { execFileSync, spawn } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { FIELDS, type Item } from '../../crawl/crawler/catalogues.js';
import { scratchFolder } from '../processes.js';
import { BENCH_CACHE } from '../web.js';

const VERSION = '0.65.7';
const VENV = join(BENCH_CACHE, `datasette-${VERSION}`);
const MAKE_DATABASE = `
import json, sqlite3, sys
db = sqlite3.connect(sys.argv[1])
db.execute('create table books (id integer primary key, title, genre, decade, format)')
db.executemany('insert into books values (:id, :title, :genre, :decade, :format)', json.load(sys.stdin))
db.execute('create virtual table books_fts using fts5 (title, content=[books])')
db.execute("insert into books_fts (books_fts) values ('rebuild')")
db.commit()`;
const NO_CRUMBS = (template: string) => `{% extends "default:${template}" %}{% block crumbs %}{% endblock %}`;

const select = (name: string, values: string[]) =>
  `<select name="${name}"><option value="">All</option>${values.map((value) => `<option>${value}</option>`).join('')}</select>`;
const LINKED = `select :base || '/library/books/' || id as record, title from books`;
const QUERIES = {
  browse: `${LINKED} where :genre in ('', genre) and :decade in ('', decade) and :format in ('', format) limit 50`,
  find: `${LINKED} where :q != '' and ' ' || title || ' ' like '% ' || replace(:q, ' ', ' %') || ' %' limit 50`,
};

/**
 * Each form stands on the front page, which links to nothing. The first leads to Datasette's own table, with its links to
 * sort, facet, export and page. The others lead to canned queries, and the table is then not linked from anywhere.
 */
export const CATALOGUES = {
  'table with paging': `<form action="/library/books"><input type="search" name="_search">${select('genre__contains', FIELDS.genre)}`,
  'selects, lists cut at 50': `<form action="/library/browse">${Object.entries(FIELDS)
    .map(([name, values]) => select(name, values))
    .join('')}`,
  'search box, lists cut at 50': '<form action="/library/find"><input name="q">',
};

export interface Datasette {
  url: string;
  /** The paths that were asked for. */
  requests: string[];
  close(): void;
}

export async function serveDatasette(items: Item[], name: keyof typeof CATALOGUES): Promise<Datasette> {
  if (!existsSync(join(VENV, 'bin', 'datasette'))) {
    execFileSync('python3', ['-m', 'venv', VENV]);
    execFileSync(join(VENV, 'bin', 'pip'), ['install', '--quiet', `datasette==${VERSION}`]);
  }
  const folder = scratchFolder();
  const isCanned = name !== 'table with paging';
  execFileSync('python3', ['-c', MAKE_DATABASE, join(folder, 'library.db')], { input: JSON.stringify(items) });
  // A cell becomes a link only if it is a whole URL, so the form tells the query its server's address.
  const base = isCanned ? '<input type="hidden" name="base" value="{{ request.scheme }}://{{ request.host }}">' : '';
  const welcome = `<title>Library</title><p>Our newest book is ${items[0].title}.</p>`;
  const templates = {
    'index.html': `${welcome}${CATALOGUES[name]}${base}<button>Search</button></form>`,
    ...(isCanned && { 'row.html': NO_CRUMBS('row.html'), 'query.html': NO_CRUMBS('query.html') }),
  };
  mkdirSync(join(folder, 'templates'));
  for (const [file, text] of Object.entries(templates)) writeFileSync(join(folder, 'templates', file), text);
  writeFileSync(
    join(folder, 'metadata.json'),
    JSON.stringify({ databases: { library: { queries: isCanned ? QUERIES : {} } } }),
  );

  const server = spawn(join(VENV, 'bin', 'datasette'), [folder, '--port', '0'], {
    env: { ...process.env, PYTHONUNBUFFERED: '1' },
  });
  process.once('exit', () => server.kill());
  const requests: string[] = [];
  createInterface(server.stdout).on('line', (line) => requests.push(...(/(?<="[A-Z]+ )\S+/.exec(line) ?? [])));
  const url = await new Promise<string>((resolve, reject) => {
    createInterface(server.stderr).on('line', (line) =>
      /running on (http\S+)/
        .exec(line)
        ?.slice(1)
        .forEach((found) => resolve(found)),
    );
    server.once('exit', () => reject(new Error('Datasette did not start')));
  });
  return { url: `${url}/`, requests, close: () => void server.kill() };
}
