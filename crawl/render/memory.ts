import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';

/**
 * Returns the bytes that the processes hold in memory. It is 0 on Windows, where only the script heap has a limit. A
 * page can pass its limit between two readings.
 */
export async function memoryOf(pids: number[]): Promise<number> {
  if (process.platform === 'win32' || pids.length === 0) return 0;
  const kibibytes = process.platform === 'linux' ? (await Promise.all(pids.map(fromProc))).flat() : await fromPs(pids);
  return 1024 * kibibytes.reduce((sum, each) => sum + each, 0);
}

/** Mapped files are left out, since each process maps the same large program. */
async function fromProc(pid: number): Promise<number[]> {
  const status = await readFile(`/proc/${pid}/status`, 'latin1').catch(() => '');
  return [...status.matchAll(/^(?:RssAnon|RssShmem|VmSwap):\s*(\d+)/gm)].map(([, size]) => Number(size));
}

async function fromPs(pids: number[]): Promise<number[]> {
  const listed = await promisify(execFile)('ps', ['-o', 'rss=', '-p', pids.join()]).catch(() => undefined);
  return listed?.stdout.match(/\d+/g)?.map(Number) ?? [];
}
