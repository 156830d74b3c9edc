import { PartitionSet } from '../../../index/mod.js';
import type { Node } from '../../assembly/node.js';
import { folderSummary } from '../../folders/folder-summary.js';
import { describeDamage, REPAIR_ADVICE } from '../../storage/inspect-store.js';
import { monitorOf } from '../../storage/store-monitor.js';
import { checkIndex, checkTerms } from './check-index.js';
import { checkLimits } from './check-limits.js';
import { checkLinks } from './check-links.js';
import { checkModels } from './check-models.js';
import { checkPages } from './check-pages.js';
import { checkReachability } from './check-reachability.js';
import type { Diagnosis } from './findings.js';
import { countQuarantined } from './rebuild.js';
import { checkLastRepair } from './repair-report.js';

/** Checks a running node, and changes nothing. */
export async function runChecks(node: Node, openFiles: number, signal: AbortSignal): Promise<Diagnosis> {
  const { world, swarm, shared, own, holdings, settings } = node;
  const monitor = monitorOf(world.store);
  const damage = (await monitor?.check('all')) ?? [];
  // Reading a damaged table can abort the process, so no other check is made.
  if (damage.length > 0) {
    const problem = `the store is damaged (${describeDamage(damage)})`;
    const mend = `the node repairs it if other members hold its pages; otherwise it stops, and you ${REPAIR_ADVICE}`;
    return {
      checked: { pages: 0, members: 0 },
      findings: [{ check: 'store', problem, mend, examples: [] }],
      notes: [],
    };
  }
  const repair = monitor && (await checkLastRepair(world.store, monitor.folder));
  const reach = await checkReachability(swarm, settings.role === 'client');
  const stored = [
    ...(await checkPages(swarm.recordSigner, shared.pages, 'shared', signal)),
    ...(await checkPages(swarm.recordSigner, own.pages, 'private', signal)),
    ...(await checkIndex(world.clock, shared, 'shared', () => holdings.whole, signal)),
    ...(await checkIndex(world.clock, own, 'private', () => PartitionSet.ALL, signal)),
  ];
  // The term partitions are compared with the index, which must be right for that.
  const terms = stored.length === 0 ? await checkTerms(node) : [];
  const quarantined =
    (await countQuarantined(world.store, 'shared', shared.pages)) +
    (await countQuarantined(world.store, 'private', own.pages));
  const notes = repair?.notes ?? [];
  if (terms === undefined) notes.push('The term partitions were not checked, as postings are on their way to them.');
  if (quarantined > 0) {
    notes.push(
      `Damaged pages that were set aside and have not come back: ${quarantined}. Restore a backup, or import or crawl them again.`,
    );
  }
  for (const folder of node.folders.status().filter(({ state, unread }) => state === 'missing' || unread > 0)) {
    notes.push(`The folder ${folder.path}: ${folderSummary(folder)}. "rookery folder list" says more.`);
  }
  const links = await checkLinks(swarm);
  const models = await checkModels(world.models);
  const limits = await checkLimits(world, settings.maxDiskBytes, openFiles);
  return {
    checked: { pages: shared.pages.pages + own.pages.pages, members: reach.members },
    findings: [
      ...(repair?.findings ?? []),
      ...stored,
      ...(terms ?? []),
      ...reach.findings,
      ...links,
      ...models,
      ...limits,
    ],
    notes,
  };
}
