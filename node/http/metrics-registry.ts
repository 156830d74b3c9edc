import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Status } from '../assembly/status.js';

const BUCKET_SECONDS = [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10];

export interface MetricSample {
  route: string;
  status: number;
  seconds: number;
}

/** Holds one node's metrics. Each node has its own registry, since a process may run several nodes. */
export class NodeMetrics {
  private readonly registry = new Registry();
  readonly contentType: string = this.registry.contentType;
  private readonly requests = new Counter({
    name: 'rookery_http_requests_total',
    help: 'Requests answered.',
    labelNames: ['route', 'status'],
    registers: [this.registry],
  });
  private readonly durations = new Histogram({
    name: 'rookery_http_request_duration_seconds',
    help: 'The time that requests took.',
    labelNames: ['route'],
    buckets: BUCKET_SECONDS,
    registers: [this.registry],
  });

  observe({ route, status, seconds }: MetricSample): void {
    this.requests.inc({ route, status });
    this.durations.observe({ route }, seconds);
  }

  /** As in the status route, only the operator gets the figures on private pages and the crawler. */
  report({ pages, partitions, crawler, ...swarm }: Status, diskBytes: number, operator: boolean): Promise<string> {
    const scrape = Registry.merge([this.registry]);
    const registers = [scrape];
    const gauge = (name: string, help: string, value: number): void => new Gauge({ name, help, registers }).set(value);
    gauge('rookery_members', 'Members of the swarm, this node included.', swarm.members);
    gauge('rookery_members_unreachable', 'Members that do not answer.', swarm.unreachable.length);
    gauge('rookery_settled', '1 if every member answers and no work is left.', Number(swarm.settled));
    gauge('rookery_pages_held', 'Shared pages on this node.', pages.local - pages.private);
    gauge('rookery_pages_swarm', 'Shared pages in the swarm, each counted once.', pages.swarm);
    gauge('rookery_partitions_held', 'Partitions that this node holds whole.', partitions.held);
    gauge('rookery_partitions_copying', 'Partitions on their way to this node.', partitions.copying);
    gauge('rookery_partitions_lacking', 'Partitions with too few reachable copies.', partitions.lacking);
    gauge('rookery_partitions_lost', 'Partitions with no reachable copy.', partitions.lost);
    gauge('rookery_store_bytes', 'The size of the store on disk.', diskBytes);
    if (operator) {
      gauge('rookery_pages_private', 'Private pages.', pages.private);
      gauge('rookery_crawler_hosts', 'Hosts that this node has fetched from.', crawler.hostCount);
      gauge('rookery_crawler_queued', 'URLs that wait to be fetched.', crawler.queued);
    }
    gauge(
      'process_resident_memory_bytes',
      'Resident memory, with the mapped files of the store.',
      process.memoryUsage.rss(),
    );
    const { user, system } = process.cpuUsage();
    new Counter({ name: 'process_cpu_seconds_total', help: 'User and system time.', registers }).inc(
      (user + system) / 1e6,
    );
    return scrape.metrics();
  }
}
