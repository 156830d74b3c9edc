import { inlineWork, type Work } from './work.js';

export type Task = { [Name in keyof Work]: { name: Name; input: Parameters<Work[Name]>[0] } }[keyof Work];

/** The entry of a worker thread. Tasks come in batches, since a message costs as much as a small page. */
export default async function runTasks(tasks: Task[]): Promise<unknown[]> {
  const results: unknown[] = [];
  for (const { name, input } of tasks) results.push(await inlineWork[name](input as never));
  return results;
}
