import type { World } from '../../runtime/world.js';
import type { Finding } from './findings.js';

const MIB = 1024 * 1024;
/** The crawler pauses when less than this is free. */
const MIN_FREE_BYTES = 256 * MIB;
/** LevelDB alone may keep 1,000 tables open. */
const MIN_OPEN_FILES = 1024;

export async function checkLimits(
  world: Pick<World, 'disk'>,
  maxDiskBytes: number,
  openFiles: number,
): Promise<Finding[]> {
  const { used, free } = await world.disk();
  const mib = (bytes: number): string => `${(bytes / MIB).toFixed(1)} MiB`;
  const findings: Finding[] = [];
  const found = (problem: string, advice: string): void =>
    void findings.push({ check: 'limits', problem, mend: advice, examples: [] });
  if (used >= maxDiskBytes) {
    found(
      `the store takes ${mib(used)} and its quota is ${mib(maxDiskBytes)}, so crawling and imports are paused`,
      'start with a higher --max-disk, or remove pages',
    );
  }
  if (free < MIN_FREE_BYTES) {
    found(`the disk has ${mib(free)} free, so crawling is paused`, `free space until there are ${mib(MIN_FREE_BYTES)}`);
  }
  if (openFiles < MIN_OPEN_FILES) {
    found(
      `the node may open only ${openFiles} files and connections`,
      'raise the limit to 4096 before it starts (ulimit -n, or LimitNOFILE in a systemd unit)',
    );
  }
  return findings;
}

/** Returns this process's limit on open files, which Node gives only in its diagnostic report. */
export function openFileLimit(): number {
  // Without this, the report looks up the name of every socket's peer.
  Object.assign(process.report, { excludeNetwork: true });
  const { userLimits } = process.report.getReport() as { userLimits?: { open_files: { soft: number | string } } };
  const limit = userLimits?.open_files.soft;
  return typeof limit === 'number' ? limit : Infinity;
}
