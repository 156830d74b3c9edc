import { describeApi } from '../api/openapi.js';
import { ROUTES } from '../api/routes/mod.js';
import type { App, AppContext } from './app.js';
import { addMetrics } from './metrics.js';
import { addYacyApi } from './yacy.js';

/** Routes for other programs, whose forms are not this project's to choose. */
export function addIntegrations(app: App, context: AppContext): void {
  // First, so that it sees every request.
  addMetrics(app, context);
  addYacyApi(app, context);
  let description: object | undefined;
  app.get('/api/v1/openapi.json', (c) => c.json((description ??= describeApi(ROUTES))));
}
