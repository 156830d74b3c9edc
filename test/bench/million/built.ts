import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

/** Loads a module of the build. The code that tsx makes from the source is slower, and is not what users run. */
export function built<Module>(path: string): Promise<Module> {
  return import(new URL(`../../../dist/${path}`, import.meta.url).href) as Promise<Module>;
}

/** Runs a script of this folder in a new process, whose code and caches are cold, and returns the JSON that it prints. */
export async function inProcessOfItsOwn(script: string, args: string[]): Promise<Record<string, number>> {
  const file = fileURLToPath(new URL(script, import.meta.url));
  const child = spawn(process.execPath, [...process.execArgv, file, ...args], { stdio: ['ignore', 'pipe', 'inherit'] });
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, 'exit')]);
  if (code !== 0) throw new Error(`${script} ended with ${code}`);
  return JSON.parse(output);
}
