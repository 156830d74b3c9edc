import { NodeError } from '../node/mod.js';

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;
/** `npm run` passes on a Ctrl-C that the terminal has already sent, so one may arrive twice. */
const ECHO_MS = 1000;

let interruption: AbortController | undefined;

/** From the first call on, SIGINT and SIGTERM fire this signal, and only a second one ends the process by force. */
export function interrupted(): AbortSignal {
  if (interruption !== undefined) return interruption.signal;
  const controller = (interruption = new AbortController());
  const interrupt = (): void => {
    controller.abort(new NodeError('interrupted', 'interrupted; what was stored is kept, so run the command again'));
    setTimeout(() => SIGNALS.forEach((name) => process.off(name, interrupt)), ECHO_MS).unref();
  };
  for (const name of SIGNALS) process.on(name, interrupt);
  return controller.signal;
}

export function whenInterrupted(): Promise<void> {
  const signal = interrupted();
  return new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve())));
}
