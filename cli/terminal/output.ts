export { count, figure } from '../../node/mod.js';

/** Matches control characters, line separators and the bidirectional overrides that reorder the text around them. */
const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const ERASE_LINE = '\r\x1b[K';
const PIPE_PROGRESS_MS = 2000;

const isTerminal = (stream: NodeJS.WriteStream): boolean => stream.isTTY && process.env.TERM !== 'dumb';
const { NO_COLOR, FORCE_COLOR } = process.env;
const coloured = !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== '0' : isTerminal(process.stdout));
const paint =
  (on: number, off: number) =>
  (text: string): string =>
    coloured ? `\x1b[${on}m${text}\x1b[${off}m` : text;

export const bold = paint(1, 22);
export const dim = paint(2, 22);
export const green = paint(32, 39);
export const red = paint(31, 39);
export const yellow = paint(33, 39);

let liveLine = false;
let lastProgress = { text: '', at: 0 };

/** Makes untrusted text safe to print. The length is unchanged, so highlight offsets stay valid. */
export function clean(text: string): string {
  return text.replace(UNSAFE, ' ');
}

export function print(...lines: string[]): void {
  endProgress();
  process.stdout.write(`${lines.join('\n')}\n`);
}

/** Writes unsafe characters as `\u` escapes. `JSON.stringify` does that only for those below U+0020. */
export function escapeJson(json: string): string {
  return json.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function printJson(value: object): void {
  print(escapeJson(JSON.stringify(value)));
}

/** Prints a command's result as JSON if `--json` was given, and otherwise as lines for people. */
export function printResult(json: boolean, value: object, lines: string[]): void {
  if (json) printJson(value);
  else print(...lines);
}

/** Writes a line to stderr, which keeps it out of piped results. */
export function note(line: string): void {
  endProgress();
  process.stderr.write(`${line}\n`);
}

/** Shows progress as one line that is updated in place on a terminal, and as an occasional new line in a pipe. */
export function progress(line: string): void {
  const text = clean(line);
  if (isTerminal(process.stderr)) {
    // The text is cut to the terminal's width, because a line that wraps cannot be erased.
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
