// The site catalogue and where its files lie in the cache.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

export const DEFAULT_PORT = 8470;
export const cacheDir = () =>
  path.resolve(process.env.OFFLINE_WEB_CACHE || path.join(os.homedir(), '.cache', 'offline-web'));
export const originOf = (site, port = DEFAULT_PORT) => `http://${site.address}:${port}`;
export const isPage = (file) => /\.html?$/.test(file);

/** Every site of a catalogue file. */
export function catalogue(sitesFile = new URL('../sites.json', import.meta.url)) {
  return JSON.parse(fs.readFileSync(sitesFile, 'utf8')).map((site) => {
    if (!/^127(\.\d+){3}$/.test(site.address))
      throw new Error(`${site.name}: ${site.address} is not a loopback address`);
    const withheld = site.withheld && new RegExp(site.withheld);
    return {
      ...site,
      dir: path.join(cacheDir(), 'sites', site.name),
      isWithheld: (file) => Boolean(withheld?.test(file)),
    };
  });
}

/** The sites of one set, optionally narrowed to the names in `only`. */
export function selectSites(set, { sitesFile, only } = {}) {
  const all = catalogue(sitesFile);
  const sites = all.filter((site) => site.sets.includes(set));
  if (!sites.length)
    throw new Error(`unknown set "${set}"; known: ${[...new Set(all.flatMap((site) => site.sets))].join(', ')}`);
  const unknown = only?.find((name) => !sites.some((site) => site.name === name));
  if (unknown !== undefined) throw new Error(`no site "${unknown}" in set ${set}`);
  return only ? sites.filter((site) => only.includes(site.name)) : sites;
}

/** Yields { file: '/a/b.html', link } for everything but folders under `dir`, in a fixed order. */
export function* walk(dir, prefix = '') {
  const entries = fs.readdirSync(dir + prefix, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  for (const entry of entries) {
    const file = `${prefix}/${entry.name}`;
    if (entry.isDirectory()) yield* walk(dir, file);
    else yield { file, link: entry.isSymbolicLink() };
  }
}

/** The files a site serves: those of `walk`, less the withheld ones. */
export function servedFiles(site) {
  if (!fs.existsSync(site.dir)) throw new Error(`${site.name} is not in the cache; run "fetch ${site.sets[0]}" first`);
  return [...walk(site.dir)].filter(({ file }) => !site.isWithheld(file));
}

/** A seeded generator (mulberry32) of integers in [0, n). */
export function seededRandom(seed) {
  return (n) => {
    seed = (seed + 0x6d2b79f5) | 0;
    let t = Math.imul(seed ^ (seed >>> 15), seed | 1);
    t ^= t + Math.imul(t ^ (t >>> 7), t | 61);
    return Math.floor((((t ^ (t >>> 14)) >>> 0) / 2 ** 32) * n);
  };
}
