// A preload for `node --import`. There is a moment before and a moment after each write to LevelDB or to a file. Each
// moment adds a line to the file MOMENT_LOG, and at number KILL_AT, counted from 0, the process sends itself SIGKILL.
// Deleting the log calls the kill off.
import { appendFileSync, existsSync, promises } from 'node:fs';
import { createRequire, syncBuiltinESMExports } from 'node:module';
import { basename } from 'node:path';
import { isMainThread } from 'node:worker_threads';

const { MOMENT_LOG, KILL_AT } = process.env;
let moments = 0;

function moment(name) {
  if (!existsSync(MOMENT_LOG)) return;
  appendFileSync(MOMENT_LOG, `${name}\n`);
  if (String(moments++) === KILL_AT) process.kill(process.pid, 'SIGKILL');
}

function watch(owner, method, describe = () => method) {
  const write = owner[method];
  if (typeof write !== 'function') throw new Error(`there is no method ${method} to watch`);
  owner[method] = async function (...args) {
    moment(`before ${describe(...args)}`);
    const result = await write.apply(this, args);
    moment(`after ${describe(...args)}`);
    return result;
  };
}

if (isMainThread) {
  const { prototype } = createRequire(import.meta.url)('level').Level;
  for (const method of ['_put', '_del', '_batch', '_clear']) watch(prototype, method);
  const chainedBatch = prototype._chainedBatch;
  prototype._chainedBatch = function () {
    const batch = chainedBatch.call(this);
    watch(batch, '_write');
    return batch;
  };
  watch(promises, 'writeFile');
  watch(promises, 'rename', (_, to) => `rename to ${basename(to)}`);
  syncBuiltinESMExports();
}
