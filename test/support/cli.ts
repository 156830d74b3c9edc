import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';

/** The built command. `npm run build` makes it. */
export const COMMAND = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

export interface RunOptions {
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  /** A command that runs Node, such as `ip netns exec NAME`. */
  wrapper?: string[];
  /** The `main.js` of another build. */
  command?: string;
  /** Standard input. */
  input?: string | Uint8Array;
}

export interface Exit {
  /** Null if a signal ended it. */
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface Running {
  process: ChildProcessWithoutNullStreams;
  exited: Promise<Exit>;
  /** Resolves when the stream's output so far matches, and rejects if the command ends first. */
  printed(pattern: RegExp, stream?: 'stdout' | 'stderr'): Promise<RegExpExecArray>;
  /** Signals it, unless it has ended, and waits for its end. */
  stop(signal?: NodeJS.Signals): Promise<Exit>;
}

export interface RunningDaemon extends Running {
  data: string;
  peerId: string;
  addresses: string[];
  http: string;
}

export function launch(args: string[], { env, cwd, input, wrapper = [], command = COMMAND }: RunOptions = {}): Running {
  const [program, ...words] = [...wrapper, process.execPath, command, ...args];
  const child = spawn(program, words, { cwd, env: { ...process.env, FORCE_COLOR: undefined, ...env } });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (chunk: string) => (output[name] += chunk));
  }
  // The command may end without reading it.
  child.stdin.on('error', () => {}).end(input);
  const exited = new Promise<Exit>((resolve, reject) => {
    child.on('error', reject).on('close', (code) => resolve({ code, ...output }));
  });
  return {
    process: child,
    exited,
    printed: (pattern, stream = 'stdout') =>
      new Promise((resolve, reject) => {
        const look = () => {
          const match = pattern.exec(output[stream]);
          if (match === null) return;
          child[stream].off('data', look);
          resolve(match);
        };
        child[stream].on('data', look);
        look();
        exited.then(
          ({ code, stderr }) => reject(new Error(`rookery ${args[0]} ended with ${code}: ${stderr}`)),
          reject,
        );
      }),
    stop(signal = 'SIGTERM') {
      child.kill(signal);
      return exited;
    },
  };
}

/** Runs the command to its end, whatever its exit code. */
export function rookery(args: string[], options?: RunOptions): Promise<Exit> {
  return launch(args, options).exited;
}

/** Runs the command with `--json`, and throws unless it succeeds. */
export async function rookeryJson<T>([command, ...args]: string[], options?: RunOptions): Promise<T> {
  const { code, stdout, stderr } = await rookery([command, '--json', ...args], options);
  if (code !== 0) throw new Error(`rookery ${command} ended with ${code}: ${stderr}`);
  return JSON.parse(stdout) as T;
}

/** Flags for ports that no other test or program wants. */
export const FREE_PORTS = ['--http', '127.0.0.1:0', '--listen', '/ip4/127.0.0.1/tcp/0'];

/** Runs `rookery start` on free loopback ports until it is ready. The caller stops it. */
export function startDaemon(data: string, flags: string[] = [], options?: RunOptions): Promise<RunningDaemon> {
  const ports = flags.includes('--listen') ? FREE_PORTS.slice(0, 2) : FREE_PORTS;
  return whenReady(data, launch(['start', '--json', '--data', data, ...ports, ...flags], options));
}

/** Waits for the ready line of a `start --json`. */
export async function whenReady(data: string, running: Running): Promise<RunningDaemon> {
  const [line] = await running.printed(/^\{"event":"ready".*\n/m);
  const { peerId, addresses, http } = JSON.parse(line) as RunningDaemon;
  return { ...running, data, peerId, addresses, http };
}
