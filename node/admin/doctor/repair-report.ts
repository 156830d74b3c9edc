import { join } from 'node:path';
import { count } from '../../runtime/figures.js';
import { DURABLY, type Store } from '../../runtime/world.js';
import { describeDamage } from '../../storage/inspect-store.js';
import { COUNTED_KINDS, type RowCounts } from '../../storage/row-counts.js';
import { exists } from '../../storage/salvage.js';
import { section } from '../../storage/sections.js';
import type { Diagnosis } from './findings.js';

const REPORT_KEY = Buffer.from('repair');
const NOUNS: Record<keyof RowCounts, string> = {
  hidden: 'hidden page',
  pending: 'pending page',
  outbox: 'outbox page',
  removals: 'URL removal',
};

export interface RepairReport {
  damage: string[];
  /** This folder within the data folder holds the damaged files. */
  keptIn: string;
  /** It is true if every write was saved. */
  complete: boolean;
  saved: number;
  /** The node had this many more pages and removed URLs before. */
  lost: { shared: number; private: number } & RowCounts;
  /** It is true if other members hold every partition that this node did. */
  replicated: boolean;
  keyLost: boolean;
  /** This many open invitations were revoked, because their uses may be among the lost writes. */
  revokedInvitations: number;
}

export async function saveReport(store: Store, report: RepairReport): Promise<void> {
  await (await section(store, 'rebuild')).put(REPORT_KEY, Buffer.from(JSON.stringify(report)), DURABLY);
}

export function describeRepair({
  damage,
  complete,
  saved,
  lost,
  replicated,
  keyLost,
  revokedInvitations,
}: RepairReport): string {
  const losses = [
    `lost ${count(lost.shared, 'shared page')} and ${count(lost.private, 'private page')} for certain`,
    ...COUNTED_KINDS.filter((kind) => lost[kind] > 0).map((kind) => `lost ${count(lost[kind], NOUNS[kind])}`),
    'other changes may be lost too',
    ...(replicated ? [`other replicas send the shared pages again${lost.outbox > 0 ? ', if they had them' : ''}`] : []),
    ...(keyLost ? ["the node's key was lost, so it has a new peer id"] : []),
    ...(revokedInvitations > 0
      ? [`it revoked ${count(revokedInvitations, 'open invitation')}, whose uses may be lost`]
      : []),
  ];
  const outcome = complete ? 'lost nothing' : losses.join('; ');
  return `the store was damaged (${describeDamage(damage)}); its repair saved ${count(saved, 'page')} and ${outcome}`;
}

/** Reports the last repair until the operator has deleted the damaged files. A loss that no replica heals is a finding. */
export async function checkLastRepair(store: Store, folder: string): Promise<Omit<Diagnosis, 'checked'>> {
  const stored = await (await section(store, 'rebuild')).get(REPORT_KEY);
  const report = stored && (JSON.parse(stored.toString()) as RepairReport);
  if (report === undefined || !(await exists(join(folder, report.keptIn)))) return { findings: [], notes: [] };
  const [problem, kept] = [describeRepair(report), join(folder, report.keptIn)];
  const { lost } = report;
  const lostOwn = report.keyLost || lost.private > 0 || COUNTED_KINDS.some((kind) => lost[kind] > 0);
  if (report.complete || (report.replicated && !lostOwn)) {
    return { findings: [], notes: [`T${problem.slice(1)}. The damaged files are in ${kept}, which you can delete.`] };
  }
  const removals = lost.removals > 0 ? ', and run "rookery remove" again for the URLs that you had removed' : '';
  const mend = `restore a backup, or import or crawl the pages again${removals}; then delete ${kept}, which holds the damaged files`;
  return { findings: [{ check: 'store', problem, mend, examples: [] }], notes: [] };
}
