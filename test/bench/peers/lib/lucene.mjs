// Turns the inputs into plain lines for LucenePeer, runs it and sums up. Started by ../lucene, which sets CLASSPATH.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import readline from 'node:readline';
import { parseArgs } from 'node:util';

const USAGE = 'usage: lucene CORPUS.jsonl QUERIES [--run FILE] [--title-boost N] [--passes N]';
const oneLine = (text = '') => String(text).replace(/[\t\n\r]/g, ' ');
const round = (value) => Number(Number(value).toFixed(3));

/** Plain lines, BEIR's {_id, text} or known items' {query}. */
function readQueries(file) {
  return fs
    .readFileSync(file, 'utf8')
    .split('\n')
    .filter((line) => line.trim())
    .map((line) => {
      const { _id, query, text = query } = line.startsWith('{"') ? JSON.parse(line) : { text: line };
      return { key: _id ?? text, text };
    });
}

async function writeDocs(corpus, file) {
  const out = fs.openSync(file, 'w');
  const totals = { docs: 0, textBytes: 0 };
  for await (const line of readline.createInterface({ input: fs.createReadStream(corpus) })) {
    if (!line.trim()) continue;
    const { url, _id = url, title = '', text = '' } = JSON.parse(line);
    if (_id === undefined) throw new Error(`${corpus}: document ${totals.docs + 1} has neither url nor _id`);
    fs.writeSync(out, `${[_id, title, text].map(oneLine).join('\t')}\n`);
    totals.docs++;
    totals.textBytes += Buffer.byteLength(title) + Buffer.byteLength(text);
  }
  fs.closeSync(out);
  return totals;
}

function latency(answers) {
  const sorted = answers.map(({ millis }) => millis).sort((a, b) => a - b);
  const at = (share) => round(sorted[Math.ceil(share * sorted.length) - 1]);
  return { p50Ms: at(0.5), p99Ms: at(0.99), empty: answers.filter(({ ids }) => !ids.length).length };
}

async function main(folder) {
  const options = {
    run: { type: 'string' },
    'title-boost': { type: 'string', default: '0' },
    passes: { type: 'string', default: '10' },
  };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const titleBoost = Number(values['title-boost']);
  if (positionals.length !== 2 || !(titleBoost >= 0) || !/^[1-9]\d*$/.test(values.passes)) throw new Error(USAGE);
  const queries = readQueries(positionals[1]);
  fs.writeFileSync(path.join(folder, 'queries.txt'), queries.map(({ text }) => `${oneLine(text)}\n`).join(''));
  const totals = await writeDocs(positionals[0], path.join(folder, 'docs.tsv'));

  const java = ['-Xmx1g', '-Dfile.encoding=UTF-8', 'LucenePeer', folder, values.passes, String(titleBoost)];
  const [[, wall, cpu], ...rows] = execFileSync('java', java, { encoding: 'utf8', maxBuffer: 2 ** 28 })
    .split('\n')
    .map((line) => line.split('\t'));
  const answers = (operator) =>
    rows
      .filter((row) => row[0] === operator)
      .map(([, millis, ...ids]) => ({ millis: Number(millis), ids: ids.filter(Boolean) }));
  const index = path.join(folder, 'index');

  if (values.run)
    fs.writeFileSync(
      values.run,
      JSON.stringify(Object.fromEntries(answers('OR').map(({ ids }, n) => [queries[n].key, ids]))),
    );
  console.log(
    JSON.stringify({
      ...totals,
      queries: queries.length,
      titleBoost: titleBoost || null,
      indexWallSeconds: round(wall),
      indexCpuSeconds: round(cpu),
      indexBytes: fs.readdirSync(index).reduce((sum, file) => sum + fs.statSync(path.join(index, file)).size, 0),
      and: latency(answers('AND')),
      or: latency(answers('OR')),
    }),
  );
}

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'lucene-peer-'));
try {
  await main(folder);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  fs.rmSync(folder, { recursive: true, force: true });
}
