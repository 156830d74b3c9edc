import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { COLLECTIONS } from './relevance/collections.js';
import { crawlSmall } from './relevance/crawl.js';
import { benchJudged } from './relevance/judged.js';
import { benchKnownItems } from './relevance/known-items.js';
import { withNode } from './relevance/node.js';
import { benchCost } from './relevance/second-stage.js';
import { benchLanguages, benchSpelling } from './relevance/words.js';
import { speedQueries } from './web.js';

const USAGE = 'usage: npm run bench:relevance -- [judged] [web] [--keep FOLDER]';
const PARTS = ['judged', 'web'];

async function judged(scratch: string): Promise<void> {
  const data = process.env.ROOKERY_TEST_DATA;
  const folder = data && join(data, 'data', 'judged');
  if (folder && COLLECTIONS.every((name) => existsSync(join(folder, name)))) return benchJudged(folder, scratch);
  console.error(
    `The judged collections were not measured. Set ROOKERY_TEST_DATA to a folder that holds data/judged/NAME/ for each of ` +
      `${COLLECTIONS.join(', ')}, in BEIR's layout: corpus.jsonl, queries.jsonl and qrels.tsv.`,
  );
  process.exitCode = 1;
}

function web(scratch: string, kept: string): Promise<void> {
  return withNode(kept, async (node) => {
    console.error('crawling the sites of "small"');
    await crawlSmall(node);
    await benchKnownItems(node, scratch);
    await benchSpelling(node);
    await benchLanguages(node);
    await benchCost(node, speedQueries(), join(scratch, 'client'));
  });
}

const { values, positionals } = parseArgs({ options: { keep: { type: 'string' } }, allowPositionals: true });
if (positionals.some((part) => !PARTS.includes(part))) {
  console.error(USAGE);
  process.exit(2);
}
const parts = positionals.length > 0 ? positionals : PARTS;
const scratch = mkdtempSync(join(tmpdir(), 'rookery-relevance-'));
try {
  if (parts.includes('judged')) await judged(scratch);
  if (parts.includes('web')) await web(scratch, join(values.keep ?? scratch, 'web'));
} finally {
  rmSync(scratch, { recursive: true });
}
