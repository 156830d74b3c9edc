import { homeOf, type LinkRow, type PageId } from '../../index/mod.js';
import { digestOf } from '../../protocol/mod.js';
import { MAX_ALIAS_HOPS } from './resolve.js';
import type { LinkTables } from './link-tables.js';
import type { Assignment } from './worker-context.js';

/** A path is the number of its aliases times this, plus a digest of them. */
const PER_HOP = 2 ** 48;
/** A row takes about this much beside its texts. */
const ROW_BYTES = 16;

/** Queues changed links for the workers of their targets. */
export class LinkRouter {
  constructor(
    private readonly tables: LinkTables,
    private readonly assignment: Assignment,
  ) {}

  send(row: LinkRow, target: PageId = row.target, path: number = row.path): void {
    const { tables, assignment } = this;
    const worker = assignment.workerOf(target);
    const bytes = ROW_BYTES + row.end - row.start;
    if (worker === assignment.own) tables.links('incoming', homeOf(target), bytes).add(row, target, path);
    else if (worker >= 0) tables.links('outgoing', worker, bytes).add(row, target, path);
  }

  /**
   * Passes a link to an alias on to the id that the alias stands for. Its path keeps it apart from the source's other
   * links there, so each row has one sender, and the order of different senders' blocks cannot matter.
   */
  forward(row: LinkRow, standsFor: PageId): void {
    const hops = Math.floor(row.path / PER_HOP) + 1;
    if (hops > MAX_ALIAS_HOPS || standsFor === row.source) return;
    this.send(row, standsFor, hops * PER_HOP + digestOf(`${row.path} ${row.target}`));
  }
}
