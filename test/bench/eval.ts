import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { benchCpu } from './eval/cpu.js';
import { benchJudged } from './eval/judged.js';
import { benchKnownItems, checkLosses } from './eval/known-items.js';
import { openModels } from './eval/models.js';
import { benchQuestions } from './eval/questions.js';
import type { Evaluation } from './eval/runs.js';
import { benchCost } from './eval/second-stage.js';
import { type SiteGroup, withSites } from './eval/sites.js';
import { benchWeights } from './eval/weights.js';
import { benchLanguages, benchSpelling } from './eval/words.js';
import { speedQueries } from './web.js';

function benchGroup(group: SiteGroup, evaluation: Evaluation): Promise<void> {
  return withSites(group, evaluation, async (node) => {
    await benchKnownItems(node, group, evaluation);
    await benchQuestions(node, group, evaluation);
  });
}

const PARTS: Record<string, (evaluation: Evaluation) => Promise<void>> = {
  questions: (evaluation) => withSites('small', evaluation, (node) => benchQuestions(node, 'small', evaluation)),
  known: (evaluation) => withSites('small', evaluation, (node) => benchKnownItems(node, 'small', evaluation)),
  judged: benchJudged,
  others: (evaluation) => benchGroup('others', evaluation),
  unseen: (evaluation) => benchGroup('unseen', evaluation),
  cpu: (evaluation) => benchCpu(evaluation, values),
  weights: benchWeights,
  checks: (evaluation) =>
    withSites('small', evaluation, async (node) => {
      await checkLosses(node);
      await benchSpelling(node);
      await benchLanguages(node);
      await benchCost(node, speedQueries(), join(evaluation.scratch, 'client'));
    }),
};
const USAGE = `usage: npm run eval -- [${Object.keys(PARTS).join('] [')}] [--models DATA_FOLDER] [--keep FOLDER] [--reindex] [--brief] [--against MAIN.js] [--corpus FILE]`;

const { values, positionals } = parseArgs({
  options: {
    models: { type: 'string' },
    against: { type: 'string' },
    corpus: { type: 'string' },
    keep: { type: 'string' },
    reindex: { type: 'boolean' },
    brief: { type: 'boolean' },
  },
  allowPositionals: true,
});
if (positionals.some((part) => !Object.hasOwn(PARTS, part))) {
  console.error(USAGE);
  process.exit(2);
}
const scratch = mkdtempSync(join(tmpdir(), 'rookery-eval-'));
const evaluation: Evaluation = {
  scratch,
  kept: values.keep ?? scratch,
  reindexed: values.reindex ? new Set() : undefined,
  brief: values.brief === true,
  models: values.models === undefined ? undefined : await openModels(values.models, values.keep ?? scratch),
};
try {
  for (const part of positionals.length > 0 ? positionals : Object.keys(PARTS)) await PARTS[part](evaluation);
} finally {
  rmSync(scratch, { recursive: true });
}
