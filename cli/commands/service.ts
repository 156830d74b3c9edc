import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { findNode, NodeError, startFlags } from '../../node/mod.js';
import type { Invocation } from '../client/connect.js';
import { type ServicePlatform, WRITTEN_BY } from '../service/platform.js';
import { systemd } from '../service/systemd.js';
import { clean, printResult, table } from '../terminal/output.js';

const MAIN = fileURLToPath(new URL('../main.js', import.meta.url));

/** Writes or deletes the file with which the system runs the node. It runs none of the system's commands itself. */
export async function service(invocation: Invocation, action: 'install' | 'uninstall'): Promise<void> {
  const platform = await thisPlatform();
  try {
    const earlier = await readFile(platform.file, 'utf8').catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ENOENT') throw error;
    });
    if (earlier !== undefined && !earlier.includes(WRITTEN_BY)) {
      throw new NodeError('bad-file', `this command did not write ${platform.file}; move that file away first`);
    }
    await (action === 'install' ? install : uninstall)(invocation, platform, earlier !== undefined);
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).syscall === undefined) throw cause;
    const message = `cannot ${action} ${platform.file}: ${(cause as Error).message}; check the folder's permissions`;
    throw new NodeError('bad-file', message, { cause });
  }
}

async function thisPlatform(): Promise<ServicePlatform> {
  if (process.platform === 'darwin') return (await import('../service/launchd.js')).launchd(homedir());
  if (process.platform === 'linux') return systemd(homedir(), process.env.XDG_CONFIG_HOME);
  throw new NodeError('bad-request', 'a service needs systemd or launchd; have this system run "rookery start" itself');
}

async function install(invocation: Invocation, platform: ServicePlatform, replaced: boolean): Promise<void> {
  const { folder, settings, forget, json } = invocation;
  const { file } = platform;
  const flags = await startFlags(folder, settings, forget);
  const command = [process.execPath, MAIN, 'start', '--json', '--data', folder, ...flags];
  const text = platform.define(command);
  const isRunning = (await findNode(folder)) !== undefined;
  await mkdir(dirname(file), { recursive: true });
  // A setting such as --proxy may hold a password.
  await writeFile(file, text, { mode: 0o600 });
  printResult(json, { file, command, replaced, next: platform.afterInstall.map(([step]) => step) }, [
    clean(`${replaced ? 'Replaced' : 'Wrote'} ${file}.`),
    clean(`It runs the node on ${folder}, with the flags of this command and the settings that the folder has.`),
    ...(isRunning ? ['A node runs on that folder now. Stop it first, with Ctrl-C or "rookery stop".'] : []),
    '',
    'Next, run these commands:',
    ...table(platform.afterInstall.map(([step, purpose]) => [`  ${step}`, `# ${purpose}`])),
    '',
    'The file names this Node.js and this rookery by their paths. If an upgrade moves either, install it again.',
  ]);
}

async function uninstall({ json }: Invocation, platform: ServicePlatform, removed: boolean): Promise<void> {
  const { file, links, stopCommand } = platform;
  for (const path of removed ? [...links, file] : []) await rm(path, { force: true });
  const lines = removed
    ? [`Deleted ${file}. The data folder is kept.`, 'If the node still runs, this stops it:', `  ${stopCommand}`]
    : [`No service is installed: there is no ${file}.`];
  printResult(json, { file, removed, next: removed ? [stopCommand] : [] }, lines.map(clean));
}
