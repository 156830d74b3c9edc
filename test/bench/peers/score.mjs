#!/usr/bin/env node
// Scores a run: a JSON object from query (its id, or its text for known items) to ranked ids or URLs. See README.md.
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { catalogue } from '../offline-web/lib/sites.mjs';

const USAGE = `usage: score.mjs ndcg QRELS.tsv RUN.json
       score.mjs mrr KNOWN-ITEMS.jsonl RUN.json [--sites FILE]`;

const lines = (file) =>
  fs
    .readFileSync(file, 'utf8')
    .split(/\r?\n/)
    .filter((line) => line.trim());
const mean = (values) => Number((values.reduce((sum, value) => sum + value, 0) / values.length).toFixed(4));
const top10 = (run, query) => (Object.hasOwn(run, query) ? run[query].slice(0, 10).map(String) : []);

/** Linear gain and log2 discount, as trec_eval's ndcg_cut_10. An unanswered query scores 0, and so does a repeated id. */
export function ndcg10(qrelsFile, run) {
  const qrels = new Map();
  for (const [query, id, grade] of lines(qrelsFile).map((line) => line.split('\t'))) {
    if (Number(grade) > 0) qrels.set(query, (qrels.get(query) ?? new Map()).set(id, Number(grade)));
  }
  if (!qrels.size) throw new Error(`${qrelsFile} holds no judgements`);
  const dcg = (gains) => gains.slice(0, 10).reduce((sum, gain, rank) => sum + gain / Math.log2(rank + 2), 0);
  const scores = [...qrels].map(([query, grades]) => {
    const gains = top10(run, query).map((id, rank, ids) => (ids.indexOf(id) === rank && grades.get(id)) || 0);
    return dcg(gains) / dcg([...grades.values()].sort((a, b) => b - a));
  });
  return { queries: scores.length, ndcg10: mean(scores) };
}

/** A hit is a URL at the site's address, on any port, whose path is listed; "/a/" is "/a/index.html". */
export function mrr10(knownItemsFile, run, { sitesFile } = {}) {
  const sites = new Map(catalogue(sitesFile).map((site) => [site.name, site]));
  const items = lines(knownItemsFile).map((line) => JSON.parse(line));
  const unknown = items.find(({ site }) => !sites.has(site));
  if (unknown) throw new Error(`site "${unknown.site}" is not in the catalogue; pass --sites`);

  const reciprocalRank = ({ query, site, paths }, anyLanguage) => {
    const { address, translations } = sites.get(site);
    const rank = top10(run, query).findIndex((url) => {
      const { hostname, pathname } = new URL(url);
      const page = pathname.replace(/\/$/, '/index.html');
      return (
        hostname === address &&
        paths.includes(
          anyLanguage && translations ? page.replace(new RegExp(translations.folders), translations.of) : page,
        )
      );
    });
    return rank < 0 ? 0 : 1 / (rank + 1);
  };
  const score = (some, anyLanguage) => mean(some.map((item) => reciprocalRank(item, anyLanguage)));
  const names = [...new Set(items.map(({ site }) => site))];
  return {
    queries: items.length,
    mrr10: score(items),
    mrr10AnyLanguage: score(items, true),
    bySite: Object.fromEntries(names.map((name) => [name, score(items.filter(({ site }) => site === name))])),
  };
}

if (fs.existsSync(process.argv[1] ?? '') && fs.realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  try {
    const {
      values,
      positionals: [measure, labels, run],
    } = parseArgs({ options: { sites: { type: 'string' } }, allowPositionals: true });
    if (!run || !['ndcg', 'mrr'].includes(measure)) throw new Error(USAGE);
    const scorer = measure === 'ndcg' ? ndcg10 : mrr10;
    console.log(JSON.stringify(scorer(labels, JSON.parse(fs.readFileSync(run, 'utf8')), { sitesFile: values.sites })));
  } catch (error) {
    console.error(error.message);
    process.exitCode = 1;
  }
}
