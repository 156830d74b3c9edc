import { appendFileSync, copyFileSync, linkSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { linesOf } from '../web.js';

export type Figures = Record<string, Record<string, number>>;

/** A corpus is named by its set of real sites, or by its number of made-up pages. */
export const isMade = (corpus: string): boolean => /^[1-9]\d*$/.test(corpus);

/** The folder of one run: its imported pages, the peers' indexes and the figures so far. Processes may share it. */
export class Run {
  readonly folder: string;
  private readonly log: string;

  constructor(folder: string) {
    this.folder = resolve(folder);
    this.log = join(this.folder, 'figures.jsonl');
    mkdirSync(folder, { recursive: true });
    appendFileSync(this.log, '');
  }

  /** Prints figures and keeps them. They replace earlier ones of the same names. */
  record(subject: string, figures: Record<string, number>): void {
    for (const [name, value] of Object.entries(figures)) {
      if (!Number.isFinite(value)) throw new Error(`${name} is ${value}`);
      console.error(`${subject}: ${name}: ${Number(value.toPrecision(4))}`);
      appendFileSync(this.log, `${JSON.stringify([subject, name, value])}\n`);
    }
  }

  figures(): Figures {
    const figures: Figures = {};
    for (const line of linesOf(this.log)) {
      const [subject, name, value] = JSON.parse(line) as [string, string, number];
      (figures[subject] ??= {})[name] = value;
    }
    return figures;
  }
}

/** A step that fails is reported, and fails the benchmark, but the other steps go on. */
export async function attempt(name: string, step: () => Promise<unknown>): Promise<void> {
  try {
    await step();
  } catch (error) {
    console.error(`FAILED: ${name}:`, error);
    process.exitCode = 1;
  }
}

/** Lends a copy of a stopped node's folder. LevelDB never changes a table, so those are linked and take no room. */
export async function withCopy<Result>(data: string, use: (copy: string) => Promise<Result>): Promise<Result> {
  const copy = mkdtempSync(`${data}.copy-`);
  const remove = () => rmSync(copy, { recursive: true, force: true, maxRetries: 3 });
  process.once('exit', remove);
  try {
    copyFolder(data, copy);
    return await use(copy);
  } finally {
    process.off('exit', remove);
    remove();
  }
}

export function copyFolder(from: string, to: string): void {
  mkdirSync(to, { recursive: true, mode: 0o700 });
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    const copy = entry.isDirectory() ? copyFolder : entry.name.endsWith('.ldb') ? linkSync : copyFileSync;
    copy(join(from, entry.name), join(to, entry.name));
  }
}
