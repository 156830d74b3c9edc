// Prints a DOM library's text for each article in a folder, and the CPU time that parsing and extraction took.
// usage: tsx run-library.ts ARTICLES INSTALLED-FOLDER defuddle|readability
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { decodeBody } from '../../../crawl/read/charset.js';
import { type Extracted, loadArticles } from './score.js';

interface Parsed {
  document: { documentElement: { textContent: string } };
}
interface Libraries {
  linkedom: { parseHTML(html: string): Parsed };
  './node_modules/defuddle/dist/utils/linkedom-compat.js': {
    parseLinkedomHTML(html: string, url: string): Parsed['document'];
  };
  './node_modules/defuddle/dist/node.js': {
    DefuddleClass: new (document: Parsed['document'], options: { url: string }) => { parse(): { content: string } };
  };
  '@mozilla/readability': {
    Readability: new (document: Parsed['document']) => { parse(): { content: string } | null };
  };
}

const [articles, installed, library] = process.argv.slice(2);
const require = createRequire(resolve(installed, 'index.js'));
const load = <Name extends keyof Libraries>(name: Name): Libraries[Name] => require(name);
const linkedom = load('linkedom');
const { DefuddleClass } = load('./node_modules/defuddle/dist/node.js');
const compat = load('./node_modules/defuddle/dist/utils/linkedom-compat.js');
const { Readability } = load('@mozilla/readability');

/** Defuddle's documented entry point may fetch from the page's site, so its synchronous `parse` is called instead. */
function contentOf(html: string, url: string): string {
  if (library === 'defuddle') return new DefuddleClass(compat.parseLinkedomHTML(html, url), { url }).parse().content;
  return new Readability(linkedom.parseHTML(html).document).parse()?.content ?? '';
}

const pages: Extracted[] = [];
let seconds = 0;
for (const { url, body } of loadArticles(articles)) {
  const start = process.cpuUsage();
  const content = contentOf(decodeBody(body, 'markup'), url);
  const { user, system } = process.cpuUsage(start);
  seconds += (user + system) / 1e6;
  pages.push({ text: linkedom.parseHTML(`<html>${content}</html>`).document.documentElement.textContent });
}
const name = library === 'defuddle' ? library : '@mozilla/readability';
const { version } = JSON.parse(readFileSync(join(installed, 'node_modules', name, 'package.json'), 'utf8'));
console.log(JSON.stringify({ version, seconds, pages }));
