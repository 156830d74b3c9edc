import { Argument, type Command } from 'commander';
import { addCommand, choice, decimal, setAction, wholeNumber, withSettings } from './declare.js';

export function declareRunning(program: Command): void {
  const start = addCommand(program, 'start', 'run a node in the foreground', [
    'start',
    'start --listen /ip4/0.0.0.0/tcp/4747',
    'start --bootstrap /ip4/192.0.2.7/tcp/4747',
    'start --forget allow-net',
  ]);
  setAction(withSettings(start), async () => (await import('../commands/start.js')).start);

  const demo = addCommand(program, 'demo', 'watch a swarm on this machine crawl and search small bundled sites', [
    'demo',
    'demo --nodes 8 --layout ifg',
  ])
    .option('--nodes <N>', 'how many nodes, from 2 to 16', wholeNumber, 5)
    .addOption(choice('--layout <L>', 'split the index by page or by term', ['ifl', 'ifg']).default('ifl'));
  setAction(demo, async () => (await import('../demo/demo.js')).demo);

  const status = addCommand(program, 'status', 'tell how the running node and its swarm stand', [
    'status',
    'status --wait --timeout 60',
  ])
    .option('--wait', 'return when nothing is left to crawl, publish, repair or rank')
    .option('--timeout <S>', 'with --wait, fail after this many seconds', decimal);
  setAction(status, async () => (await import('../commands/status.js')).status);

  const peers = addCommand(program, 'peers', 'list the members, with their hosts and partitions', ['peers --json']);
  setAction(peers, async () => (await import('../commands/status.js')).peers);

  const stop = addCommand(program, 'stop', 'stop the running node', ['stop --data ./node2']);
  setAction(stop, async () => (await import('../commands/stop.js')).stop);

  const service = addCommand(program, 'service', 'have systemd or launchd keep the node running', [
    'service install',
    'service install --listen /ip4/0.0.0.0/tcp/4747',
    'service uninstall',
  ]).addArgument(new Argument('<ACTION>', 'what to do').choices(['install', 'uninstall']));
  setAction(withSettings(service), async () => (await import('../commands/service.js')).service);

  const completion = addCommand(program, 'completion', 'print a script that makes Tab complete commands and flags', [
    'completion bash > ~/.local/share/bash-completion/completions/rookery',
    'completion fish > ~/.config/fish/completions/rookery.fish',
    'completion zsh > "${fpath[1]}/_rookery"',
  ]).addArgument(new Argument('<SHELL>').choices(['bash', 'zsh', 'fish']));
  setAction(completion, async () => (await import('../commands/completion.js')).printScript);
  program
    .command('completion-server [WORD...]', { hidden: true })
    .action(async (words: string[]) => (await import('../commands/completion.js')).printCandidates(program, words));
}
