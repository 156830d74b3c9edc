/** Prints a target. A missed one makes the benchmark exit with 1. */
export function target(name: string, met: boolean): void {
  console.log(`${met ? 'met' : 'MISSED'}: ${name}\n`);
  if (!met) process.exitCode = 1;
}

export function fail(error: unknown): never {
  throw error;
}
