import { median, printTable } from '../figures.js';

const rows: Record<string, string | number>[] = [];

const shown = (value: number) => String(Number(value.toPrecision(3)));

/** One run's figures for a measure: ours, and what it is set against. Without that, the target is on ours alone. */
export interface Pair {
  ours: number;
  other?: number;
}

/** Reports the run with the median ratio. A missed target fails the benchmark. */
export function report(measure: string, runs: Pair[], bound: { most: number } | { least: number }): void {
  const ratioOf = ({ ours, other = 1 }: Pair) => ours / other;
  const ratio = median(runs.map(ratioOf));
  const { ours, other } = runs.find((run) => ratioOf(run) === ratio)!;
  const met = 'most' in bound ? ratio <= bound.most : ratio >= bound.least;
  if (!met) process.exitCode = 1;
  const row = {
    measure,
    rookery: shown(ours),
    against: other === undefined ? '' : shown(other),
    ratio: other === undefined ? '' : ratio.toFixed(2),
    target: 'most' in bound ? `≤ ${bound.most}` : `≥ ${bound.least}`,
    met: met ? 'yes' : 'NO',
  };
  console.error(Object.values(row).join(' | '));
  rows.push(row);
}

/** A figure with no target. */
export function mention(measure: string, ours: number): void {
  console.error(`${measure} | ${shown(ours)}`);
  rows.push({ measure, rookery: shown(ours), against: '', ratio: '', target: '', met: '' });
}

export function printReport(): void {
  if (rows.length > 0) printTable(rows);
}

export async function repeat<Result>(times: number, run: () => Promise<Result>): Promise<Result[]> {
  const results: Result[] = [];
  while (results.length < times) results.push(await run());
  return results;
}
