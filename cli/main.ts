#!/usr/bin/env node
import { run } from './program.js';
import { reportFailure } from './terminal/failure.js';

const args = process.argv.slice(2);
const json = args.includes('--json');

// A reader such as `head` may close the pipe early. The command still finishes its work and stops its node cleanly.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', ({ code, message }: NodeJS.ErrnoException) => {
    if (code === 'EPIPE' || stream === process.stderr) return;
    process.exitCode = reportFailure(new Error(`cannot write the output: ${message}`), json);
  });
}
process.on('uncaughtException', (error) => process.exit(reportFailure(error, json)));

await run(args).catch((error: unknown) => (process.exitCode = reportFailure(error, json)));
// Flush the output, since pipes are asynchronous on some platforms. Then exit, since libraries leave timers running.
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
process.exit();
