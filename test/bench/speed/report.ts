import { median, printTable } from '../figures.js';

export type Row = Record<'measure' | 'rookery' | 'against' | 'ratio' | 'target' | 'met', string>;
export type Bound = { most: number } | { least: number };

const rows: Row[] = [];

const shown = (value: number) => String(Number(value.toPrecision(3)));

/** One run's figures for a measure: ours, and what it is set against. Without that, the target is on ours alone. */
export interface Pair {
  ours: number;
  other?: number;
}

const ratioOf = ({ ours, other = 1 }: Pair) => ours / other;

/** A missed target fails the benchmark. */
export function judge(measure: string, pair: Pair, bound?: Bound): Row {
  const ratio = ratioOf(pair);
  const met = bound === undefined || ('most' in bound ? ratio <= bound.most : ratio >= bound.least);
  if (!met) process.exitCode = 1;
  return {
    measure,
    rookery: shown(pair.ours),
    against: pair.other === undefined ? '' : shown(pair.other),
    ratio: pair.other === undefined ? '' : ratio.toFixed(2),
    target: bound === undefined ? '' : 'most' in bound ? `≤ ${bound.most}` : `≥ ${bound.least}`,
    met: bound === undefined ? '' : met ? 'yes' : 'NO',
  };
}

/** Reports the run with the median ratio. */
export function report(measure: string, runs: Pair[], bound?: Bound): void {
  const ratio = median(runs.map(ratioOf));
  const row = judge(
    measure,
    runs.find((run) => ratioOf(run) === ratio)!,
    bound,
  );
  console.error(Object.values(row).filter(Boolean).join(' | '));
  rows.push(row);
}

/** A figure with no target. */
export function mention(measure: string, ours: number): void {
  report(measure, [{ ours }]);
}

export function printReport(): void {
  if (rows.length > 0) printTable(rows);
}

export async function repeat<Result>(times: number, run: () => Promise<Result>): Promise<Result[]> {
  const results: Result[] = [];
  while (results.length < times) results.push(await run());
  return results;
}
