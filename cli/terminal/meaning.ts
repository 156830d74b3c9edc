import type { MeaningStatus } from '../../node/mod.js';
import { count, figure } from './output.js';

const BAR_WIDTH = 24;

export function progressBar(done: number, total: number): string {
  const share = total === 0 ? 1 : done / total;
  return `[${'#'.repeat(Math.floor(share * BAR_WIDTH)).padEnd(BAR_WIDTH, '.')}] ${Math.floor(share * 100)}%`;
}

export function describeModel({ name, state }: MeaningStatus['model'], flag = ''): string {
  const install = `"rookery model install${flag}"`;
  if (state === 'ready') return name;
  return state === 'missing'
    ? `not installed; ${install} fetches ${name}`
    : `the files of ${name} are damaged, or belong to another model; ${install} replaces them`;
}

/** Counts the pages that can get vectors. Private ones need this node's own model. */
export function embeddingProgress({ model, shared, private: own }: MeaningStatus): { done: number; total: number } {
  return model.state === 'ready' ? { done: shared.done + own.done, total: shared.total + own.total } : shared;
}

/** A daemon that was started before the command was upgraded sends no `meaning`. */
export function meaningRows(meaning: MeaningStatus | undefined): string[][] {
  if (meaning === undefined) return [];
  const { model, crossEncoder, members } = meaning;
  const { done, total } = embeddingProgress(meaning);
  const isUsed = model.state === 'ready' || members > 0;
  const doing = done === total ? '' : isUsed ? '; the newest are embedded first' : '; no member has the model';
  return [
    ['Model', describeModel(model)],
    ...(crossEncoder.state === 'missing' ? [] : [['Cross-encoder', describeModel(crossEncoder, ' --cross-encoder')]]),
    ...(isUsed || done > 0 ? [['Vectors', `${figure(done)} of ${count(total, 'page')}${doing}`]] : []),
  ];
}
