import { NodeError } from '../../node/mod.js';
import { clean, escapeJson, note } from './output.js';

export const FAILED = 1;
const WRONG_USAGE = 2;

export function wrongUsage(message: string): NodeError {
  return new NodeError('bad-request', message);
}

/** Says what went wrong in one line, and returns the exit code. */
export function reportFailure(error: unknown, json: boolean): number {
  const failure = error instanceof NodeError ? error : unexpected(error);
  const { code, message } = failure;
  note(json ? escapeJson(JSON.stringify({ error: { code, message } })) : `rookery: ${clean(message)}`);
  if (process.env.ROOKERY_DEBUG) console.error(error);
  return failure.isUsage ? WRONG_USAGE : FAILED;
}

function unexpected(error: unknown): NodeError {
  const message = error instanceof Error ? error.message : String(error);
  return new NodeError('internal', `${message}; set ROOKERY_DEBUG=1 to see where this came from`);
}
