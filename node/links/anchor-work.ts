import type { LinkRouter } from './link-router.js';
import type { LinkTables } from './link-tables.js';
import type { Pacer } from './pacer.js';
import type { Assignment, WorkerContext } from './worker-context.js';

/** The phases that keep anchors up to date work with these. */
export interface AnchorWork {
  context: WorkerContext;
  assignment: Assignment;
  tables: LinkTables;
  router: LinkRouter;
  pacer: Pacer;
}
