import type { Command } from 'commander';
import { act, addCommand, collect, withSettings } from '../declare.js';

export function declareMembership(program: Command): void {
  const invite = addCommand(program, 'invite', 'print the line with which a friend joins this swarm', ['invite']);
  act(invite, async (call) => (await import('../commands/invite.js')).invite(call));

  const join = addCommand(program, 'join', "move this folder into an invitation's swarm", [
    'join rookery1_…',
    'join --share docs.example.org --share wiki.example.org rookery1_…',
    'join --client --share none - < invitation.txt',
  ])
    .argument('<INVITE...>', 'what "rookery invite" printed; - reads it from standard input')
    .option('--share <all|none|HOST>', 'repeatable; the pages to bring along, while the rest become private', collect);
  act(withSettings(join), async (call) => (await import('../commands/join.js')).join(call, join.args, join.opts()));

  const leave = addCommand(program, 'leave', 'hand everything over to the other members, and become a lone node', [
    'leave',
    'leave --force',
  ]).option('--force', 'hand nothing over, and keep the pages held here as private ones');
  act(leave, async (call) => (await import('../commands/leave.js')).leave(call, leave.opts()));

  const key = addCommand(program, 'swarm-key', 'make the key of an invite-only swarm', [
    'swarm-key friends.key',
  ]).argument('<FILE>', 'a new file, to give to "start --swarm-key"');
  act(key, async (call) => (await import('../commands/swarm-key.js')).makeSwarmKey(call, key.args[0]));
}
