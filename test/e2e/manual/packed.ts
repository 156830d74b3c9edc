import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const CHECKOUT = fileURLToPath(new URL('../../../', import.meta.url));

export interface Installation {
  /** This folder holds the `rookery` command. */
  bin: string;
  /** This folder holds the package's own files. */
  files: string;
}

/** Packs the built checkout and installs the tarball under `folder`, with no network and no development dependency. */
export async function installPacked(folder: string): Promise<Installation> {
  const npm = async (cwd: string, ...args: string[]): Promise<string> => {
    const offline = ['--offline', '--cache', join(folder, 'cache'), '--no-audit', '--no-fund', '--ignore-scripts'];
    return (await promisify(execFile)('npm', [...args, ...offline], { cwd })).stdout;
  };
  const [source, project, bin] = ['source', 'project', 'bin'].map((name) => join(folder, name));
  for (const path of [source, project, bin]) mkdirSync(path);
  copySource(source);
  const [{ filename }] = JSON.parse(await npm(source, 'pack', '--json')) as { filename: string }[];
  copyDependencies(project);
  writeFileSync(join(project, 'package.json'), '{}');
  await npm(project, 'install', join(source, filename));
  symlinkSync(join(project, 'node_modules/.bin/rookery'), join(bin, 'rookery'));
  return { bin, files: join(project, 'node_modules/rookery') };
}

/** A copy is packed, without its `prepare` script, because a new build would delete `dist` while other tests use it. */
function copySource(target: string): void {
  const names = readdirSync(CHECKOUT).filter((name) => !['node_modules', '.git', 'test'].includes(name));
  for (const name of names) cpSync(join(CHECKOUT, name), join(target, name), { recursive: true });
  const manifest = JSON.parse(readFileSync(join(target, 'package.json'), 'utf8')) as { scripts: { prepare?: string } };
  delete manifest.scripts.prepare;
  writeFileSync(join(target, 'package.json'), JSON.stringify(manifest));
}

/** npm fetches no dependency that is in place already, together with the links to its commands in `.bin`. */
function copyDependencies(project: string): void {
  const lock = readFileSync(join(CHECKOUT, 'package-lock.json'), 'utf8');
  const { packages } = JSON.parse(lock) as { packages: Record<string, { dev?: boolean }> };
  const paths = Object.keys(packages).filter(
    (path) => path.lastIndexOf('node_modules/') === 0 && !packages[path].dev && existsSync(join(CHECKOUT, path)),
  );
  for (const path of [...paths, 'node_modules/.bin']) {
    cpSync(join(CHECKOUT, path), join(project, path), { recursive: true, verbatimSymlinks: true });
  }
}
