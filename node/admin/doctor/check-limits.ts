import type { Node } from '../../assembly/node.js';
import type { Finding } from './findings.js';

const MIB = 1024 * 1024;
/** Below this the crawler pauses. */
const LEAST_FREE_BYTES = 256 * MIB;
/** LevelDB alone may keep 1,000 tables open. */
const LEAST_OPEN_FILES = 1024;

export async function checkLimits(
  { world, settings }: Pick<Node, 'world' | 'settings'>,
  openFiles: number,
): Promise<Finding[]> {
  const { used, free } = await world.disk();
  const mib = (bytes: number): string => `${(bytes / MIB).toFixed(1)} MiB`;
  const findings: Finding[] = [];
  const found = (problem: string, mend: string): void =>
    void findings.push({ check: 'limits', problem, mend, examples: [] });
  if (used >= settings.maxDiskBytes) {
    found(
      `the store takes ${mib(used)} and its quota is ${mib(settings.maxDiskBytes)}, so crawling and imports are paused`,
      'start with a higher --max-disk, or remove pages',
    );
  }
  if (free < LEAST_FREE_BYTES) {
    found(
      `the disk has ${mib(free)} free, so crawling is paused`,
      `free space until there are ${mib(LEAST_FREE_BYTES)}`,
    );
  }
  if (openFiles < LEAST_OPEN_FILES) {
    found(
      `the node may open only ${openFiles} files and connections`,
      'raise the limit to 4096 before it starts (ulimit -n, or LimitNOFILE in a systemd unit)',
    );
  }
  return findings;
}

/** This process's limit. Node has no other call for it than its diagnostic report. */
export function openFileLimit(): number {
  // Or else the report looks up the name of every socket's peer.
  Object.assign(process.report, { excludeNetwork: true });
  const { userLimits } = process.report.getReport() as { userLimits?: { open_files: { soft: number | string } } };
  const limit = userLimits?.open_files.soft;
  return typeof limit === 'number' ? limit : Infinity;
}
