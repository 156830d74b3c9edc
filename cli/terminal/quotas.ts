import type { Quotas } from '../../node/mod.js';
import { count, figure } from './output.js';

/** Describes how much work the node does for other members, and names the flags that change it. */
export function describeQuotas({ client, peerQuota, refreshQuota, maxDiskBytes }: Quotas): string[] {
  if (client) return ['As a client, this node holds and crawls nothing.'];
  return [
    peerQuota > 0
      ? `This node fetches up to ${count(peerQuota, 'page')} a day for each other member (--peer-quota, --crawl-for).`
      : 'This node fetches only for its own jobs.',
    `It refreshes up to ${figure(refreshQuota)} a day (--refresh-quota), and stores up to ${size(maxDiskBytes)} (--max-disk).`,
  ];
}

/** Formats a size in the largest unit that divides it, which is probably the unit that the operator wrote. */
function size(bytes: number): string {
  const units = { GiB: 1024 ** 3, GB: 1e9, MiB: 1024 ** 2 };
  const [unit, amount] = Object.entries(units).find(([, each]) => bytes % each === 0) ?? ['MB', 1e6];
  return `${Number((bytes / amount).toPrecision(6))} ${unit}`;
}

export function describePaused(jobs: number): string[] {
  if (jobs === 0) return [];
  return [`${count(jobs, 'crawl job')} paused, and refreshing nothing. "rookery jobs resume ID" crawls one anew.`];
}
