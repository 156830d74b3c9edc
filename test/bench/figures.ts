export function quantile(values: readonly number[], share: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted[Math.min(sorted.length - 1, Math.floor(share * sorted.length))];
}

export function median(values: readonly number[]): number {
  return quantile(values, 0.5);
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: readonly number[]): number {
  return sum(values) / values.length;
}

/** Prints rows of like objects as a Markdown table. Fractions below 10 get `digits` places. */
export function printTable(rows: readonly Record<string, string | number>[], digits = 2): void {
  const cell = (value: string | number) =>
    typeof value === 'string' || Number.isInteger(value)
      ? String(value)
      : value.toFixed(Math.abs(value) < 10 ? digits : 1);
  const names = Object.keys(rows[0]);
  const lines = [names, names.map(() => '---'), ...rows.map((row) => names.map((name) => cell(row[name])))];
  const widths = names.map((_, column) => Math.max(...lines.map((line) => line[column].length)));
  for (const line of lines) console.log(`| ${line.map((text, column) => text.padEnd(widths[column])).join(' | ')} |`);
  console.log();
}

/** Prints a target. A missed one makes the benchmark exit with 1. */
export function target(name: string, met: boolean): void {
  console.log(`${met ? 'met' : 'MISSED'}: ${name}\n`);
  if (!met) process.exitCode = 1;
}
