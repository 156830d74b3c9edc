import { printTable } from '../figures.js';
import { type Bound, judge, type Row } from '../speed/report.js';
import { CROWD } from './load.js';
import { MATCHES } from './queries.js';
import { type Figures, isMade } from './run.js';

const LATENCIES = MATCHES.flatMap((match) => [`${match}, p50 ms`, `${match}, p99 ms`]);
const MILLION = 1_000_000;

/** Prints every row for which the figures are there. A missed target fails the benchmark. */
export function printFigures(figures: Figures): void {
  const rows = rowsOf(figures);
  if (rows.length > 0) printTable(rows);
}

/** A figure that is missing is NaN, and so is all that is worked out from it. */
export function rowsOf(figures: Figures): Row[] {
  const corpora = Object.keys(figures).filter((subject) => subject !== 'crawl');
  // Keys that are numbers come in rising order.
  const [made, real] = [corpora.filter(isMade), corpora.filter((corpus) => !isMade(corpus))];
  const [least, most] = [made[0], made.at(-1)!];
  const of = (subject: string, name: string) => figures[subject]?.[name] ?? NaN;
  const rows: Row[] = [];
  const row = (measure: string, ours: number, other?: number, bound?: Bound) => {
    if (!Number.isNaN(ours + (other ?? 0))) rows.push(judge(measure, { ours, other }, bound));
  };
  const against = (subject: string, name: string, otherName: string, whom: string, bound?: Bound) =>
    row(`${subject}: ${name}, against ${whom}`, of(subject, name), of(subject, otherName), bound);
  const growth = (name: string) => {
    if (least !== most) row(`${most}: ${name}, against ${least}`, of(most, name), of(least, name), { most: 2 });
  };

  for (const corpus of [...real, ...made.slice(-1)]) {
    for (const name of LATENCIES) {
      against(corpus, `first stage, ${name}`, `Lucene, ${name}`, 'Lucene', { most: 2 });
      against(corpus, `first stage, ${name}`, `tantivy, ${name}`, 'tantivy');
    }
    for (const name of LATENCIES)
      against(corpus, `first stage while writing, ${name}`, `first stage, ${name}`, 'quiet', { most: 1.5 });
  }
  for (const corpus of real) {
    for (const name of LATENCIES)
      against(corpus, `search, ${name}`, `release, search, ${name}`, 'the release', { most: 0.5 });
  }
  for (const name of LATENCIES) growth(`search, ${name}`);
  for (const name of LATENCIES.slice(2)) against(most, `search while importing, ${name}`, `search, ${name}`, 'quiet');
  growth('one more page, CPU ms');
  for (const corpus of made) against(corpus, 'link analysis, CPU s', 'import, CPU s', 'the import', { most: 0.5 });
  growth('start-up ms');
  row(`${most}: search, peak MB`, of(most, 'search, peak MB'), undefined, { most: 300 });
  row(`${most}: search by meaning, peak MB`, of(most, 'search by meaning, peak MB'), undefined, { most: 400 });
  for (const name of ['import, peak MB', 'link analysis, peak MB', 'one more page, peak MB'])
    row(`${most}: ${name}`, of(most, name), undefined, { most: 600 });

  for (const corpus of [...real, ...made.slice(-1)]) {
    // The made-up pages have links, whose storing and anchors the other engines are spared.
    const bounded = (bound: Bound) => (isMade(corpus) ? undefined : bound);
    const rate = of(corpus, 'pages') / of(corpus, 'import, CPU s');
    for (const engine of ['Lucene', 'tantivy']) {
      const bound = engine === 'Lucene' ? bounded({ least: 0.6 }) : undefined;
      row(
        `${corpus}: import, pages a CPU-second, against ${engine}`,
        rate,
        of(corpus, `${engine}, pages a CPU-second`),
        bound,
      );
    }
    against(corpus, 'index MB', 'Lucene, index MB', 'Lucene', bounded({ most: 1.4 }));
    against(corpus, 'index MB', 'tantivy, index MB', 'tantivy');
  }
  const tenth = (which: string) => `import, pages a CPU-second in the ${which} tenth`;
  against(most, tenth('last'), tenth('first'), 'the first', { least: 0.7 });

  against('crawl', 'pages a CPU-second', 'Scrapy, pages a CPU-second', 'Scrapy', { least: 1 });
  against('crawl', 'pages a CPU-second', 'Scrapy with trafilatura, pages a CPU-second', 'Scrapy with trafilatura');
  row('crawl: peak MB', of('crawl', 'peak MB'), undefined, { most: 400 });
  growth('repair of one page, bytes');
  row(`${most}: of ${CROWD} searches at once, refused`, of(most, 'crowd, searches refused'), undefined, { most: 0 });
  for (const [beside, usual] of [
    ['p50', 'p50'],
    ['longest', 'p99'],
  ]) {
    const times = Object.entries(figures[most] ?? {}).filter(([name]) => name.endsWith(`${beside} ms beside it`));
    const measure = `${most}: search beside the costliest query, ${beside} ms, against the usual ${usual}`;
    if (times.length > 0)
      row(measure, Math.max(...times.map(([, ms]) => ms)), of(most, `search, any, ${usual} ms`), { most: 10 });
  }

  const perMillion = (name: string) => (of(most, name) * MILLION) / of(most, 'pages');
  const added = (name: string) =>
    ((of(most, name) - of(least, name)) * MILLION) / (of(most, 'pages') - of(least, 'pages'));
  row('for each million pages: disk, MB', perMillion('folder, MB'));
  row('for each million pages: of that the index, MB', perMillion('index MB'));
  row('for each million pages: signed pages to receive, MB', of(most, 'signed page, bytes'));
  row(
    'for each million pages: CPU s to import and rank',
    perMillion('import, CPU s') + perMillion('link analysis, CPU s'),
  );
  for (const name of ['search, peak MB', 'import, peak MB', 'link analysis, peak MB'])
    row(`for each further million pages: ${name}`, added(name));
  return rows;
}
