import { join } from 'node:path';
import type { Node } from '../../../node/assembly/node.js';
import { page } from '../../support/corpus.js';
import { linesOf } from '../web.js';
import { settled } from './node.js';

export const COLLECTIONS = ['cranfield', 'cisi', 'npl', 'scifact'];
const BATCH = 500;

export interface JudgedQuery {
  id: string;
  query: string;
  /** By document id. */
  grades: Map<string, number>;
}

/** The queries that have a relevant document, in the order of their file. */
export function judgedQueries(folder: string): JudgedQuery[] {
  const judgements = linesOf(join(folder, 'qrels.tsv')).map((line) => line.split('\t'));
  return linesOf(join(folder, 'queries.jsonl')).flatMap((line) => {
    const { _id: id, text } = JSON.parse(line);
    const relevant = judgements.filter(([query, , grade]) => query === id && Number(grade) > 0);
    const grades = new Map(relevant.map(([, document, grade]) => [document, Number(grade)]));
    return grades.size > 0 ? { id, query: text, grades } : [];
  });
}

/** Deals the documents out over that many hosts. */
export async function importCollection(node: Node, folder: string, hosts: number): Promise<void> {
  const writes = linesOf(join(folder, 'corpus.jsonl')).map((line, i) => {
    const { _id: id, title, text } = JSON.parse(line);
    const document = page(`http://host${i % hosts}.test/${id}`, text, { title, language: '' });
    return { kind: 'page' as const, page: document, imported: true };
  });
  for (let first = 0; first < writes.length; first += BATCH) {
    const outcomes = await Promise.all(await node.publisher.publish(writes.slice(first, first + BATCH), 'shared'));
    const refusal = outcomes.find((outcome) => outcome !== undefined);
    if (refusal !== undefined) throw new Error(`a document of ${folder} was refused: ${refusal}`);
  }
  await settled(node);
}

export function documentId(url: string): string {
  return new URL(url).pathname.slice(1);
}

/** As trec_eval's ndcg_cut_10. */
export function ndcg10({ grades }: JudgedQuery, ids: string[]): number {
  const dcg = (gains: number[]) => gains.slice(0, 10).reduce((sum, gain, rank) => sum + gain / Math.log2(rank + 2), 0);
  return dcg(ids.map((id) => grades.get(id) ?? 0)) / dcg([...grades.values()].sort((a, b) => b - a));
}
