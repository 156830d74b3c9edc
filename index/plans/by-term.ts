import { PartitionSet, type Scatter, type Term, termPartition } from '../model/mod.js';

/**
 * Sends each item to a holder of its term's partition, in one round. `ask` returns an answer for each item that it is
 * given. The result has the answers in the order of `items`, or is undefined if a partition went unanswered.
 */
export async function scatterByTerm<Shard, Item extends { term: Term }, Answer>(
  scatter: Scatter<Shard>,
  items: Item[],
  ask: (shard: Shard, items: Item[]) => Promise<Answer[]>,
): Promise<Answer[] | undefined> {
  if (items.length === 0) return [];
  const partitions = items.map((item) => termPartition(item.term.text));
  const replies = await scatter(PartitionSet.of(partitions), async (shard, share) => {
    const mine = items.filter((_, i) => share.has(partitions[i]));
    return { mine, answers: await ask(shard, mine) };
  });
  const answered = new Map(replies.flatMap(({ mine, answers }) => mine.map((item, i) => [item, answers[i]] as const)));
  const answers = items.map((item) => answered.get(item));
  return answers.every((answer) => answer !== undefined) ? answers : undefined;
}
