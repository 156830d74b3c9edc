import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { scratch } from '../harness.js';
import type { Installation } from './packed.js';
import { firstMissing, type Step } from './page.js';

const PATIENTLY = { timeout: 240_000, interval: 100 };

/** With these settings, loopback stands for the internet, and no two tests want the same port. */
const TEST_SETTINGS = `
http = "127.0.0.1:0"
listen = ["/ip4/127.0.0.1/tcp/0"]
invite-only = true
allow-net = ["127.0.0.0/8"]
crawl-delay = 0
`;

interface Terminal {
  printed(): string;
  /** This resolves with the exit code. */
  ended: Promise<unknown>;
  hasEnded(): boolean;
  pressCtrlC(): void;
}

/** A reader's computer: an empty home folder, and the installed `rookery` on its path. */
export class Machine {
  readonly home = scratch();
  /** This is the default data folder. */
  readonly data = join(this.home, '.local/share/rookery');
  readonly env: Record<string, string>;

  /** `examples` maps the page's example hosts and files to what stands for them here, in commands and in output. */
  constructor(
    { bin }: Installation,
    private readonly examples: Record<string, string> = {},
  ) {
    this.env = { HOME: this.home, NO_COLOR: '1', PATH: [bin, dirname(process.execPath), process.env.PATH].join(':') };
    this.write('.local/share/rookery/config.toml', TEST_SETTINGS);
  }

  /** Returns the address of the node that runs on the default data folder, if one does. */
  get http(): string | undefined {
    const file = join(this.data, 'node.json');
    return existsSync(file) ? (JSON.parse(readFileSync(file, 'utf8')) as { http: string }).http : undefined;
  }

  write(path: string, content: string | Uint8Array): void {
    mkdirSync(dirname(join(this.home, path)), { recursive: true });
    writeFileSync(join(this.home, path), content);
  }

  /** Replaces the examples in a text from the page. */
  localise(text: string): string {
    const all = {
      ...this.examples,
      '/ip4/0.0.0.0/tcp/4747': '/ip4/127.0.0.1/tcp/0',
      'http://127.0.0.1:8090': this.http,
    };
    return Object.entries(all).reduce((result, [example, real]) => result.replaceAll(example, real ?? example), text);
  }

  /** Runs commands to their end, checks that they succeed and print what the page shows, and returns all that they printed. */
  async run(step: Step | string): Promise<string> {
    const { commands, output } = typeof step === 'string' ? { commands: step, output: [] } : step;
    const terminal = this.open(commands);
    expect(await terminal.ended, `${commands}\n${terminal.printed()}`).toBe(0);
    this.expectOutput(output, terminal);
    return terminal.printed();
  }

  /** Runs commands whose last stays in the foreground, until it has printed `ready` and what the page shows. */
  async leaveRunning(step: Step | string, ready = 'rookery is running'): Promise<Terminal> {
    const { commands, output } = typeof step === 'string' ? { commands: step, output: [] } : step;
    const terminal = this.open(commands);
    await vi.waitFor(() => terminal.hasEnded() || expect(terminal.printed()).toContain(ready), PATIENTLY);
    expect(terminal.hasEnded(), `${commands}\n${terminal.printed()}`).toBe(false);
    this.expectOutput(output, terminal);
    return terminal;
  }

  private expectOutput(output: string[], terminal: Terminal): void {
    const lines = output.map((line) => this.localise(line));
    expect(firstMissing(lines, terminal.printed()), terminal.printed()).toBeUndefined();
  }

  /** Output goes to a file, because a pipe would stay open for as long as a command in the background runs. */
  private open(commands: string): Terminal {
    const log = join(scratch(), 'terminal');
    const file = openSync(log, 'a');
    const shell = spawn('bash', ['-e', '-o', 'pipefail', '-c', this.localise(commands)], {
      cwd: this.home,
      env: this.env,
      stdio: ['ignore', file, file],
      detached: true,
    });
    closeSync(file);
    const ended = once(shell, 'exit').then(([code]: unknown[]) => code);
    onTestFinished(async () => {
      try {
        process.kill(-shell.pid!, 'SIGKILL');
      } catch {
        // All that this terminal started has ended by itself.
      }
      await ended;
    });
    return {
      printed: () => readFileSync(log, 'utf8'),
      ended,
      hasEnded: () => shell.exitCode !== null || shell.signalCode !== null,
      pressCtrlC: () => void process.kill(-shell.pid!, 'SIGINT'),
    };
  }
}
