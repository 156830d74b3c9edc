import { inlineWork, type Work } from './work.js';

export type WorkerTask = {
  [Name in keyof Work]: { name: Name; input: Parameters<Work[Name]>[0]; option?: boolean };
}[keyof Work];

/** A worker thread starts here. Tasks come in batches, since a message costs as much as reading a small page. */
export default async function runTasks(tasks: WorkerTask[]): Promise<unknown[]> {
  const results: unknown[] = [];
  for (const { name, input, option } of tasks) results.push(await inlineWork[name](input as never, option));
  return results;
}
