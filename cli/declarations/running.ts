import { Argument, type Command } from 'commander';
import type { Shell } from '../completion.js';
import { act, addCommand, choice, decimal, wholeNumber, withSettings } from '../declare.js';

export function declareRunning(program: Command): void {
  const start = addCommand(program, 'start', 'run a node in the foreground', [
    'start',
    'start --listen /ip4/0.0.0.0/tcp/4747',
    'start --bootstrap /ip4/192.0.2.7/tcp/4747',
    'start --forget allow-net',
  ]);
  act(withSettings(start), async (call) => (await import('../commands/start.js')).start(call));

  const demo = addCommand(program, 'demo', 'watch a swarm on this machine crawl and search small bundled sites', [
    'demo',
    'demo --nodes 8 --layout ifg',
  ])
    .option('--nodes <N>', 'how many nodes, from 2 to 16', wholeNumber, 5)
    .addOption(choice('--layout <L>', 'split the index by page or by term', ['ifl', 'ifg']).default('ifl'));
  act(demo, async (call) => (await import('../demo/demo.js')).demo(call, demo.opts()));

  const status = addCommand(program, 'status', 'tell how the running node and its swarm stand', [
    'status',
    'status --wait --timeout 60',
  ])
    .option('--wait', 'return when nothing is left to crawl, publish, repair or rank')
    .option('--timeout <S>', 'with --wait, fail after this many seconds', decimal);
  act(status, async (call) => (await import('../commands/status.js')).status(call, status.opts()));

  const peers = addCommand(program, 'peers', 'list the members, with their hosts and partitions', ['peers --json']);
  act(peers, async (call) => (await import('../commands/status.js')).peers(call));

  const stop = addCommand(program, 'stop', 'stop the running node', ['stop --data ./node2']);
  act(stop, async (call) => (await import('../commands/stop.js')).stop(call));

  const completion = addCommand(program, 'completion', 'print a script that makes Tab complete commands and flags', [
    'completion bash > ~/.local/share/bash-completion/completions/rookery',
    'completion fish > ~/.config/fish/completions/rookery.fish',
  ]).addArgument(new Argument('<SHELL>').choices(['bash', 'zsh', 'fish']));
  act(completion, async (call) =>
    (await import('../commands/completion.js')).completion(call, program, completion.args[0] as Shell),
  );
}
