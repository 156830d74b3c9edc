import type { Status } from '../../node/mod.js';
import { clean, count, figure } from './output.js';

/** Describes the members whose pages keep differing, in lines that follow a table. */
export function describeSuspects(suspects: Status['suspects'] = []): string[] {
  return suspects
    .flatMap(({ peerId, label, checked, differed, examples }) => [
      '',
      `${label} may be lying: ${figure(differed)} of ${count(checked, 'checked page')} differed from what the sites serve.`,
      ...examples.flatMap(({ url, signed, fetched }) => [
        `  ${url}`,
        `    signed:  ${signed}`,
        `    fetched: ${fetched}`,
      ]),
      `If these are lies, run "rookery expel ${peerId} --drop-pages".`,
    ])
    .map(clean);
}
