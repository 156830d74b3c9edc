import { checkModel } from './model-files.js';
import { CrossEncoder, SentenceEncoder } from './models.js';
import type { ModelPin } from './pins.js';

/** With a query, the task is for the cross-encoder. */
export interface InferenceTask {
  folder: string;
  pin: ModelPin;
  text: string;
  tokens: number;
  query?: string;
}

const loaded = new Map<string, Promise<SentenceEncoder | CrossEncoder>>();

/** The model's thread starts here. It returns a text's vector, or the cross-encoder's score. */
export default async function infer(task: InferenceTask): Promise<Float32Array | number> {
  const { folder, text, tokens, query = '' } = task;
  if (!loaded.has(folder)) loaded.set(folder, load(task));
  const model = await loaded.get(folder)!.catch((error: unknown) => {
    loaded.delete(folder);
    throw error;
  });
  return model instanceof CrossEncoder ? model.judge(query, text, tokens) : model.embed(text, tokens);
}

/** The files are checked again, since days may have passed since the node last looked at them. */
async function load({ folder, pin, query }: InferenceTask): Promise<SentenceEncoder | CrossEncoder> {
  if ((await checkModel(folder, pin)) !== 'ready') throw new Error(`the files in ${folder} are not the pinned ones`);
  return query === undefined ? new SentenceEncoder(folder) : new CrossEncoder(folder);
}
