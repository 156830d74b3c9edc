import { routePath } from 'hono/route';
import type { App, AppContext } from './app.js';
import type { Meters, MetricSample } from './metrics-registry.js';

/** Requests wait in a list until a scrape or until there are this many, so a short command never loads prom-client. */
const MAX_WAITING = 1000;

/** `/metrics` for Prometheus. A request is labelled by its route's pattern, never by what it asked. */
export function addMetrics(app: App, { node, bound }: AppContext): void {
  const waiting: MetricSample[] = [];
  let loading: Promise<Meters> | undefined;
  async function upToDate(): Promise<Meters> {
    const meters = await (loading ??= import('./metrics-registry.js').then(({ Meters }) => new Meters()));
    for (const sample of waiting.splice(0)) meters.observe(sample);
    return meters;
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

  app.get('/metrics', async (c) => {
    const status = await bound.admit(() => node.observer.status());
    const { used } = await node.world.disk();
    const meters = await upToDate();
    return c.body(await meters.report(status, used, c.get('operator')), 200, { 'content-type': meters.contentType });
  });
}
