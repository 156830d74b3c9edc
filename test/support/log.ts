import type { Log } from '../../node/runtime/world.js';

/** A silent log that collects what is logged as an error, since a node logs its faults and goes on. */
export function failingLog(): { log: Log; errors: Error[] } {
  const errors: Error[] = [];
  const ignore = () => {};
  const error = (fields: object, message: string) => {
    errors.push(new Error(message, { cause: 'err' in fields ? fields.err : fields }));
  };
  return { log: { debug: ignore, info: ignore, warn: ignore, error }, errors };
}
