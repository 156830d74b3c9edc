import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Node } from '../../../node/assembly/node.js';
import { mean, printTable, target } from '../figures.js';
import { linesOf } from '../web.js';
import { DEFAULT_RUN, type Evaluation, MODEL_RUN } from './runs.js';
import { groupOf, type LabelledQuery, reciprocalRanks, type SiteGroup } from './sites.js';

const KINDS = ['question', 'error', 'identifier', 'keywords', 'paraphrase'] as const;
const OWN = fileURLToPath(new URL('questions.jsonl', import.meta.url));

/** All questions are model-labelled. Those that are held out have no part in the fit of the weights. */
export interface Question extends LabelledQuery {
  kind: (typeof KINDS)[number];
  heldOut?: true;
  source: 'test data' | 'project';
}

export function questions(set: SiteGroup): Question[] {
  const data = process.env.ROOKERY_TEST_DATA;
  const shared = data && join(data, 'data', 'questions.jsonl');
  const read = (file: string, source: Question['source']): Question[] =>
    linesOf(file).map((line) => ({ ...JSON.parse(line), source }));
  const all = [...(shared && existsSync(shared) ? read(shared, 'test data') : []), ...read(OWN, 'project')];
  return all.filter((question) => groupOf(question) === set);
}

export async function benchQuestions(node: Node, set: SiteGroup, evaluation: Evaluation): Promise<void> {
  const all = questions(set);
  const runs = await reciprocalRanks(node, set, all, evaluation);
  const among = (figures: number[], test: (question: Question) => boolean) => figures.filter((_, i) => test(all[i]));
  const inTopTen = (figures: number[]) => mean(figures.map((figure) => Number(figure > 0)));
  for (const source of new Set(all.map((question) => question.source))) {
    const of = (figures: number[], test: (question: Question) => boolean = () => true) =>
      among(figures, (question) => question.source === source && test(question));
    const figures = of(runs.get(DEFAULT_RUN)!);
    console.log(`MRR@10 on the ${source}'s ${figures.length} questions about the sites of "${set}"`);
    printTable(
      [...runs].map(([run, each]) => ({
        run,
        all: mean(of(each)),
        'in top ten': inTopTen(of(each)),
        ...Object.fromEntries(KINDS.map((kind) => [kind, mean(of(each, (question) => question.kind === kind))])),
        ...(source === 'project' && { 'held out': mean(of(each, ({ heldOut }) => heldOut === true)) }),
      })),
      3,
    );
    if (source !== 'test data') continue;
    target('with no model, MRR@10 is at least 0.68', mean(figures) >= 0.68);
    target('with no model, 80% have their page in the top ten', inTopTen(figures) >= 0.8);
    if (!runs.has(MODEL_RUN)) continue;
    target('with the model, MRR@10 is at least 0.76', mean(of(runs.get(MODEL_RUN)!)) >= 0.76);
    target('with the model, 90% have their page in the top ten', inTopTen(of(runs.get(MODEL_RUN)!)) >= 0.9);
  }
}
