import type { Handler } from 'hono';
import { routePath } from 'hono/route';
import { clientGone } from '../api/client-gone.js';
import type { Node } from '../assembly/node.js';
import type { App, AppEnvironment } from './app.js';
import type { MetricSample, NodeMetrics } from './metrics-registry.js';

/** Samples wait in a list until a scrape or until there are this many, so a short command never loads prom-client. */
const MAX_WAITING = 1000;

/** Counts requests by their route's pattern, never by path or query. It returns the handler of `/metrics`. */
export function countRequests(
  app: App,
  { world, observer }: Pick<Node, 'world' | 'observer'>,
): Handler<AppEnvironment> {
  const waiting: MetricSample[] = [];
  let loading: Promise<NodeMetrics> | undefined;
  async function upToDate(): Promise<NodeMetrics> {
    const metrics = await (loading ??= import('./metrics-registry.js').then(({ NodeMetrics }) => new NodeMetrics()));
    for (const sample of waiting.splice(0)) metrics.observe(sample);
    return metrics;
  }

  app.use(async (c, next) => {
    const started = performance.now();
    await next();
    const route = routePath(c);
    const sample = {
      route: route === '/*' ? 'other' : route,
      status: c.res.status,
      seconds: (performance.now() - started) / 1000,
    };
    if (waiting.push(sample) >= MAX_WAITING) await upToDate();
  });

  return async (c) => {
    const status = await observer.queuedStatus(clientGone(c.env.outgoing));
    const { used } = await world.disk();
    const metrics = await upToDate();
    return c.body(await metrics.report(status, used, c.get('operator')), 200, { 'content-type': metrics.contentType });
  };
}
