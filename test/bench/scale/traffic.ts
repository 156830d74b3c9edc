import { FEED_CHANGED, GET_ACTIVITY, READ_FEED } from '../../../protocol/mod.js';
import type { SimSwarm } from '../../sim/swarm.js';

export interface Bytes {
  /** Of the feed that fills the term partitions. A swarm with neither IFG nor routing has none. */
  feed: number;
  rest: number;
}

/** The bytes that all nodes send while `task` runs. The polls by which the benchmark waits are left out. */
export async function trafficOf({ network, nodes }: SimSwarm, task: () => Promise<unknown>): Promise<Bytes> {
  const sent = { feed: 0, rest: 0 };
  const waiter = nodes[0].swarm.self;
  network.resetCounters();
  network.tap = ({ kind, from, to, bytes, request = bytes }) => {
    if (kind === 'gossip' || (request[0] === GET_ACTIVITY.id && (kind === 'request' ? from : to) === waiter)) return;
    sent[request[0] === READ_FEED.id || request[0] === FEED_CHANGED.id ? 'feed' : 'rest'] += bytes.length;
  };
  await task();
  network.tap = undefined;
  return { feed: sent.feed, rest: sent.rest + network.gossip.bytes };
}
