// Known-item queries drawn from the back-of-book indexes that the sites' authors made.
import fs from 'node:fs';
import { isPage, seededRandom, servedFiles } from './sites.mjs';

const MAX_PATHS = 3;
const MAX_WORDS = 8;
const MAX_QUERIES_PER_PAGE = 15;
/** A sub-entry repeated under this many terms ("module", "setting") is a decoration. */
const DECORATION_REPEATS = 10;
/** Citations and release numbers: generated entries, which no author chose. */
const GENERATED = /^(RFC|Python Enhancement Proposals|Version [\d.]+)$/i;
const ENTITIES = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", nbsp: ' ' };

const plain = (html) =>
  html
    .replace(/<[^>]*>/g, '')
    .replace(/&#(x?[\da-f]+);/gi, (_, code) => String.fromCodePoint(Number(`0${code}`)))
    .replace(/&(\w+);/g, (whole, name) => ENTITIES[name] ?? whole)
    .replace(/\(\)/g, '')
    .replace(/\s+/g, ' ')
    .trim();
const links = (html) =>
  [...html.matchAll(/<a\s[^>]*?href=["']([^"']*)["'][^>]*>(.*?)<\/a>/gis)].map(([, href, text]) => ({ href, text }));
const words = (text) => text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];
const wordBag = (text) => words(text).sort().join(' ');
const looksLikeCode = (term) => /^\S+$/.test(term) && /\w[_.-]\w|[a-z][A-Z]|[a-z]\d|^[A-Z]{2,}[a-z]/.test(term);

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) (groups.get(key(item)) ?? groups.set(key(item), []).get(key(item))).push(item);
  return groups;
}

// Each parser yields { term, hrefs }, with `owner` (the module or class) or `sub` (a sub-entry's text) where there is one.
const PARSERS = {
  *sphinx(html) {
    const owned =
      /^(.*?) ?\((?:in module (\S+)|class in (\S+)|(\S+) (?:class method|static method|method|attribute|property))\)$/;
    let head;
    for (const [, indent, item] of html
      .slice(html.indexOf('indextable'))
      .matchAll(/^( {6}| {8})<li>(.*?)(?=<ul>|<\/li>)/gms)) {
      const all = links(item);
      const main = all.filter(({ text }) => text.includes('<strong>'));
      const hrefs = (main.length ? main : all).map(({ href }) => href);
      const text = plain(all[0]?.text ?? item);
      const nested = indent.length > 6;
      if (!nested) head = text.replace(/ \(.*\)$/, '');
      const match = owned.exec(text);
      if (match) yield { term: match[1] || head, owner: match[2] ?? match[3] ?? match[4].split('.').pop(), hrefs };
      else yield { term: head, sub: (nested ? text : text.slice(head.length)).replace(/[()]/g, '').trim(), hrefs };
    }
  },
  *docbook(html) {
    let depth = 0,
      head;
    for (const [tag, item] of html.matchAll(/<\/?dd>|<dt\b[^>]*>(.*?)<\/dt>/gs)) {
      if (item === undefined) {
        depth += tag === '<dd>' ? 1 : -1;
        continue;
      }
      const text = plain(item.split(/, <a | \(see /)[0]);
      const hrefs = links(item)
        .map(({ href }) => href)
        .filter((href) => !href.startsWith('#'));
      if (depth === 0) head = text;
      const [, term, decoration] = /^(.*?)(?: ((?:configuration|storage) parameter))?$/.exec(head);
      if (depth <= 1) yield { term, sub: depth ? text : decoration, hrefs };
    }
  },
  *list(html, { patterns }) {
    for (const pattern of patterns) {
      for (const { groups } of html.matchAll(new RegExp(pattern, 'g')))
        yield { term: plain(groups.term), owner: groups.owner, hrefs: [groups.href] };
    }
  },
};

function resolve(site, href, from) {
  const base = `http://${site.address}${from}`;
  const url = URL.canParse(href, base) && new URL(href, base);
  return url?.hostname === site.address ? url.pathname.replace(/\/$/, '/index.html') : undefined;
}

/** The pages a crawler finds from the seed by <a> links within the site, redirect stubs aside. */
function reachablePages(site) {
  const served = new Set(
    servedFiles(site)
      .map(({ file }) => file)
      .filter(isPage),
  );
  const found = new Set([site.seed]),
    pages = new Set();
  for (const page of found) {
    const html = fs.readFileSync(site.dir + page, 'latin1');
    if (!/http-equiv="refresh"/i.test(html.slice(0, 2048))) pages.add(page);
    for (const href of new Set(Array.from(html.matchAll(/<a\s[^>]*?href=["']([^"'#]+)/gi), (match) => match[1]))) {
      const target = resolve(site, href, page);
      if (served.has(target)) found.add(target);
    }
  }
  return pages;
}

function indexEntries(site) {
  const { page, format } = site.index;
  const entries = [...PARSERS[format](fs.readFileSync(site.dir + page, 'utf8'), site.index)].filter(
    ({ term, hrefs }) => hrefs.length && !GENERATED.test(term),
  );
  const bySub = groupBy(entries, ({ sub }) => sub);
  const repeats = (text) => (text && bySub.get(text)?.length) || 0;
  return entries
    .filter(({ term, sub }) => repeats(term) < DECORATION_REPEATS || repeats(sub) > repeats(term)) // "module; os" mirrors "os; module"
    .map(({ hrefs, ...entry }) => ({
      ...entry,
      site: site.name,
      decorated: Boolean(entry.owner) || repeats(entry.sub) >= DECORATION_REPEATS,
      paths: [...new Set(hrefs.map((href) => resolve(site, href, page)))].sort((a, b) => (a < b ? -1 : 1)),
    }));
}

/** Drops the decoration when the bare term is code-like and means the same pages in every index. */
function asQuery(entry, sameTerm) {
  const { term, owner, sub, site, paths, decorated } = entry;
  const unambiguous = sameTerm.every((other) => other.site === site && String(other.paths) === String(paths));
  const query = decorated && unambiguous && looksLikeCode(term) ? term : [owner, term, sub].filter(Boolean).join(' ');
  return { query, site, paths, prose: !owner && query.includes(' ') };
}

/** A seeded sample of `count` { query, site, paths }, taking turns between sites and, in each, between prose and identifiers. */
export function knownItems(sites, { count = 600, seed = 1 } = {}) {
  const indexed = sites.filter((site) => site.index);
  const reachable = new Map(indexed.map((site) => [site.name, reachablePages(site)]));
  const entries = indexed.flatMap(indexEntries);
  const byTerm = groupBy(entries, ({ term }) => wordBag(term));
  const queries = entries.map((entry) => asQuery(entry, byTerm.get(wordBag(entry.term))));
  const candidates = [...groupBy(queries, ({ query }) => wordBag(query)).values()]
    .filter((same) => same.every(({ site }) => site === same[0].site))
    .map((same) => ({ ...same[0], paths: [...new Set(same.flatMap(({ paths }) => paths))] }))
    .filter(
      ({ query }) => /^[-_.]*\p{L}[\p{L}\p{N}_]/u.test(query) && query.length > 2 && words(query).length <= MAX_WORDS,
    )
    .filter(({ site, paths }) => paths.length <= MAX_PATHS && paths.every((page) => reachable.get(site).has(page)));

  const random = seededRandom(seed),
    uses = new Map(),
    sample = [];
  const draw = (pool) => {
    while (pool.length) {
      const [item] = pool.splice(random(pool.length), 1);
      const page = item.site + item.paths[0];
      if (uses.set(page, (uses.get(page) ?? 0) + 1).get(page) <= MAX_QUERIES_PER_PAGE) return item;
    }
  };
  const pools = [...groupBy(candidates, ({ site }) => site).values()].map((items) => [
    ...groupBy(items, ({ prose }) => prose).values(),
  ]);
  for (let round = 0; sample.length < count && pools.flat().some((pool) => pool.length); round++) {
    for (const kinds of pools) {
      const item = draw(kinds[round % kinds.length]) ?? draw(kinds[(round + 1) % kinds.length]);
      if (item) sample.push(item);
    }
  }
  return sample.slice(0, count).map(({ query, site, paths }) => ({ query, site, paths }));
}
