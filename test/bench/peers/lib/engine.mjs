// Turns the inputs into plain lines for a search engine, runs it and sums up. The engine's command comes before "--".
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import readline from 'node:readline';
import { parseArgs } from 'node:util';

const USAGE = `usage: lucene|tantivy CORPUS.jsonl [ANY-WORD-QUERIES] [--all QUERIES] [--warm-up QUERIES] [--index FOLDER]
  [--run FILE] [--title-boost N]`;
const split = process.argv.indexOf('--');
const [program, ...engineArgs] = process.argv.slice(2, split);
const oneLine = (text = '') => String(text).replace(/[\t\n\r]/g, ' ');
const round = (value) => Number(Number(value).toFixed(4));

/** The engine prints rows of tab-separated values. */
function engine(...args) {
  return execFileSync(program, [...engineArgs, ...args], { encoding: 'utf8', maxBuffer: 2 ** 28 })
    .split('\n')
    .map((line) => line.split('\t'));
}

/** Plain lines, BEIR's {_id, text} or known items' {query}. */
function readQueries(file) {
  return (file === undefined ? '' : fs.readFileSync(file, 'utf8'))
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

/** A folder that holds a finished index is used as it is, with the figures of its making. */
async function indexed(corpus, folder, scratch, titleBoost) {
  const [index, figures] = [path.join(folder, 'index'), path.join(folder, 'figures.json')];
  if (!fs.existsSync(figures)) {
    fs.rmSync(index, { recursive: true, force: true });
    fs.mkdirSync(index, { recursive: true });
    const docs = path.join(scratch, 'docs.tsv');
    const totals = await writeDocs(corpus, docs);
    const [[wall, cpu]] = engine('index', index, docs, titleBoost);
    const indexBytes = fs.readdirSync(index).reduce((sum, file) => sum + fs.statSync(path.join(index, file)).size, 0);
    const cost = { indexWallSeconds: round(wall), indexCpuSeconds: round(cpu), indexBytes };
    fs.writeFileSync(figures, JSON.stringify({ ...totals, ...cost }));
  }
  return { index, figures: JSON.parse(fs.readFileSync(figures, 'utf8')) };
}

function latency(answers) {
  if (answers.length === 0) return undefined;
  const at = (figure, share) =>
    round(answers.map((answer) => answer[figure]).sort((a, b) => a - b)[Math.floor(share * answers.length)]);
  const empty = answers.filter(({ ids }) => !ids.length).length;
  return { p50Ms: at('ms', 0.5), p99Ms: at('ms', 0.99), p50MsWithoutIds: at('msWithoutIds', 0.5), empty };
}

async function main(scratch) {
  const names = ['all', 'warm-up', 'index', 'run', 'title-boost'];
  const options = Object.fromEntries(names.map((name) => [name, { type: 'string' }]));
  const { values, positionals } = parseArgs({ args: process.argv.slice(split + 1), options, allowPositionals: true });
  const titleBoost = values['title-boost'] ?? '0';
  if (![1, 2].includes(positionals.length) || !(Number(titleBoost) >= 0)) throw new Error(USAGE);
  const [any, all, warmUp] = [positionals[1], values.all, values['warm-up']].map(readQueries);
  const { index, figures } = await indexed(positionals[0], values.index ?? scratch, scratch, titleBoost);

  const asked = [
    ...warmUp.flatMap(({ text }) => [
      ['all', text],
      ['any', text],
    ]),
    ...all.map(({ text }) => ['all', text]),
    ...any.map(({ text }) => ['any', text]),
  ];
  const queries = path.join(scratch, 'queries.tsv');
  fs.writeFileSync(queries, asked.map((row) => `${row.map(oneLine).join('\t')}\n`).join(''));
  const answers = engine('search', index, queries, titleBoost)
    .slice(2 * warmUp.length, asked.length)
    .map(([without, ms, ...ids]) => ({ msWithoutIds: Number(without), ms: Number(ms), ids: ids.filter(Boolean) }));
  const anyAnswers = answers.slice(all.length);

  if (values.run)
    fs.writeFileSync(values.run, JSON.stringify(Object.fromEntries(anyAnswers.map(({ ids }, n) => [any[n].key, ids]))));
  console.log(JSON.stringify({ ...figures, all: latency(answers.slice(0, all.length)), any: latency(anyAnswers) }));
}

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'engine-peer-'));
try {
  await main(scratch);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  fs.rmSync(scratch, { recursive: true, force: true });
}
