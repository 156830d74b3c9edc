import type { Core } from '../core.js';
import { NodeError } from '../errors.js';
import type { Crawling } from './contract.js';

/** Registers its request handlers. Its state goes in `section(core.world.store, 'c')`. */
export function openCrawling(_core: Core): Promise<Crawling> {
  const absent = (): Promise<never> => Promise.reject(new NodeError('not-built', 'this build cannot crawl'));
  return Promise.resolve({
    busy: false,
    changes: 0,
    crawl: absent,
    job: absent,
    jobs: absent,
    control: absent,
    why: absent,
    remove: absent,
    block: absent,
    unblock: absent,
    blocked: () => [],
    hides: () => false,
    status: () => ({ hosts: [], hostCount: 0, queued: 0 }),
    start: () => {},
    stop: () => Promise.resolve(),
  });
}
