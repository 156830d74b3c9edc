import { NodeError } from '../node/mod.js';
import { clean, note, printJson } from './terminal.js';

export const FAILED = 1;
const WRONG_USAGE = 2;

export function wrongUsage(message: string): NodeError {
  return new NodeError('bad-request', message);
}

/** Says what went wrong in one line, and returns the exit code. */
export function reportFailure(error: unknown, args: string[]): number {
  const failure = error instanceof NodeError ? error : unexpected(error);
  if (args.includes('--json')) printJson({ error: { code: failure.code, message: failure.message } });
  note(`rookery: ${clean(failure.message)}`);
  if (process.env.ROOKERY_DEBUG) console.error(error);
  return failure.isUsage ? WRONG_USAGE : FAILED;
}

function unexpected(error: unknown): NodeError {
  const message = error instanceof Error ? error.message : String(error);
  return new NodeError('internal', `${message}; set ROOKERY_DEBUG=1 to see where this came from`);
}
