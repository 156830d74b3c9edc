import { NodeError } from '../../node/mod.js';

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;
/** `npm run` passes on a Ctrl-C that the terminal has already sent, so one may arrive twice. */
const DUPLICATE_SIGNAL_MS = 1000;

let interruption: AbortController | undefined;

/** Returns a signal that aborts on SIGINT or SIGTERM. After this call, only a second such signal kills the process. */
export function interruptSignal(): AbortSignal {
  if (interruption !== undefined) return interruption.signal;
  const controller = (interruption = new AbortController());
  const interrupt = (): void => {
    controller.abort(new NodeError('interrupted', 'interrupted; what was stored is kept, so run the command again'));
    setTimeout(() => SIGNALS.forEach((name) => process.off(name, interrupt)), DUPLICATE_SIGNAL_MS).unref();
  };
  for (const name of SIGNALS) process.on(name, interrupt);
  return controller.signal;
}

export function whenInterrupted(): Promise<void> {
  const signal = interruptSignal();
  return new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve())));
}
