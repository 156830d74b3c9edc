import type { Log } from '../../node/mod.js';
import { clean, escapeJson, note } from './output.js';

/** Creates a log that writes every level to stderr. The daemon filters by the configured level. */
export async function createLog(json: boolean): Promise<Log> {
  if (!json) return { debug: lines('debug'), info: lines('info'), warn: lines('warning'), error: lines('error') };
  const { pino } = await import('pino');
  const log: Log = pino({ level: 'debug', base: undefined }, { write: (line) => note(escapeJson(line.trimEnd())) });
  return log;
}

function lines(level: string): Log['info'] {
  return (fields, message) => {
    const details = Object.entries(fields).map(
      ([name, value]) => ` ${name}=${JSON.stringify(value instanceof Error ? value.message : value)}`,
    );
    note(clean(`${new Date().toTimeString().slice(0, 8)} ${level}: ${message}${details.join('')}`));
  };
}
