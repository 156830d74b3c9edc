export { count, figure } from '../node/mod.js';

type Paint = (text: string) => string;

/** Control characters, which start escape sequences and lines, and those that reverse the text around them. */
const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const ERASE_LINE = '\r\x1b[K';
const PIPE_PROGRESS_MS = 2000;

const isTerminal = (stream: NodeJS.WriteStream): boolean => stream.isTTY && process.env.TERM !== 'dumb';
const { NO_COLOR, FORCE_COLOR } = process.env;
const coloured = !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== '0' : isTerminal(process.stdout));
const paint =
  (on: number, off: number): Paint =>
  (text) =>
    coloured ? `\x1b[${on}m${text}\x1b[${off}m` : text;

export const bold: Paint = paint(1, 22);
export const dim: Paint = paint(2, 22);
export const green: Paint = paint(32, 39);
export const yellow: Paint = paint(33, 39);

let liveLine = false;
let lastProgress = { text: '', at: 0 };

/** Makes text from pages, peers and users harmless, and keeps its length. */
export function clean(text: string): string {
  return text.replace(UNSAFE, ' ');
}

export function print(...lines: string[]): void {
  endProgress();
  process.stdout.write(`${lines.join('\n')}\n`);
}

/** JSON itself escapes only the first 32 control characters. */
export function escapeJson(json: string): string {
  return json.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function printJson(value: object): void {
  print(escapeJson(JSON.stringify(value)));
}

/** A line on stderr. */
export function note(line: string): void {
  endProgress();
  process.stderr.write(`${line}\n`);
}

/** One line that changes in place on a terminal, and a plain line now and then in a pipe. */
export function progress(line: string): void {
  const text = clean(line);
  if (isTerminal(process.stderr)) {
    // A line that wrapped could not be erased.
    process.stderr.write(`${ERASE_LINE}${text.slice(0, (process.stderr.columns || 80) - 1)}`);
    liveLine = true;
  } else if (text !== lastProgress.text && Date.now() - lastProgress.at >= PIPE_PROGRESS_MS) {
    lastProgress = { text, at: Date.now() };
    note(text);
  }
}

function endProgress(): void {
  if (liveLine) process.stderr.write(ERASE_LINE);
  liveLine = false;
}

export function table(rows: string[][]): string[] {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  return rows.map((row) =>
    row
      .map((cell, column) => clean(cell).padEnd(widths[column]))
      .join('  ')
      .trimEnd(),
  );
}
