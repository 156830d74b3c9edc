import type { App, AppContext } from './app.js';

/** Routes outside /api/v1, for other programs. A handler learns of the token from `c.get('operator')`. */
export function addIntegrations(_app: App, _context: AppContext): void {}
