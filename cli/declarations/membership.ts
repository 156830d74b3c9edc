import type { Command } from 'commander';
import { addCommand, collect, setAction, withSettings } from './declare.js';

export function declareMembership(program: Command): void {
  const invite = addCommand(program, 'invite', 'print the line with which a friend joins this swarm', ['invite']);
  setAction(invite, async () => (await import('../commands/invite.js')).invite);

  const join = addCommand(program, 'join', "move this folder into an invitation's swarm", [
    'join rookery1_…',
    'join --share docs.example.org --share wiki.example.org rookery1_…',
    'join --client --share none - < invitation.txt',
  ])
    .argument('<INVITE...>', 'what "rookery invite" printed; - reads it from standard input')
    .option('--share <all|none|HOST>', 'repeatable; the pages to bring along, while the rest become private', collect);
  setAction(withSettings(join), async () => (await import('../commands/join.js')).join);

  const leave = addCommand(program, 'leave', 'hand everything over to the other members, and become a lone node', [
    'leave',
    'leave --force',
  ]).option('--force', 'hand nothing over, and keep the pages held here as private ones');
  setAction(leave, async () => (await import('../commands/leave.js')).leave);

  const key = addCommand(program, 'swarm-key', 'make the key of an invite-only swarm', [
    'swarm-key friends.key',
  ]).argument('<FILE>', 'a new file, to give to "start --swarm-key"');
  setAction(key, async () => (await import('../commands/swarm-key.js')).makeSwarmKey);
}
