#!/usr/bin/env node
import { reportFailure } from './failure.js';
import { run } from './program.js';

const args = process.argv.slice(2);
const json = args.includes('--json');

// A reader such as `head` may leave early. What was begun is still finished, and the node stopped cleanly.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', ({ code, message }: NodeJS.ErrnoException) => {
    if (code === 'EPIPE' || stream === process.stderr) return;
    process.exitCode = reportFailure(new Error(`cannot write the output: ${message}`), json);
  });
}
process.on('uncaughtException', (error) => process.exit(reportFailure(error, json)));

await run(args).catch((error: unknown) => (process.exitCode = reportFailure(error, json)));
// Pipes are written in the background on some platforms, and libraries leave timers behind.
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
process.exit();
