import { setTimeout as delay } from 'node:timers/promises';
import { hasStopped, NodeError } from '../../node/mod.js';
import { type Invocation, runningNode } from '../client/connect.js';
import { printResult } from '../terminal/output.js';

const STOP_TIMEOUT_MS = 60_000;
const POLL_MS = 25;

/** Returns once the folder is free, so that a `start` can follow at once. */
export async function stop(invocation: Invocation): Promise<void> {
  const running = await runningNode(invocation);
  await running.client.stop();
  const deadline = Date.now() + STOP_TIMEOUT_MS;
  while (!(await hasStopped(invocation.folder, running))) {
    if (Date.now() > deadline) {
      throw new NodeError('no-answer', `the node has not stopped after a minute; end process ${running.pid}`);
    }
    await delay(POLL_MS);
  }
  printResult(invocation.json, { stopped: true }, ['The node has stopped.']);
}
