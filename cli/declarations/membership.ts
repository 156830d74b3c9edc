import type { Command } from 'commander';
import { addCommand, collect, setAction, wholeNumber, withSettings } from './declare.js';

export function declareMembership(program: Command): void {
  const invite = addCommand(program, 'invite', 'print the line with which a friend joins this swarm', [
    'invite',
    'invite --uses 5 --expires 12h',
    'invite --list',
    'invite --revoke 3fa9c2d1',
  ])
    .option('--uses <N>', 'how many nodes it admits (default: 1)', wholeNumber)
    .option('--expires <DURATION>', 'how long it lasts, like 30m, 12h or 2w (default: 7d)')
    .option('--list', 'list the invitations that this node has given')
    .option('--revoke <ID>', 'make an invitation admit nobody more');
  setAction(invite, async () => (await import('../commands/invite.js')).invite);

  const join = addCommand(program, 'join', "move this folder into an invitation's swarm", [
    'join rookery2_…',
    'join --share docs.example.org --share wiki.example.org rookery2_…',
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

  const expel = addCommand(program, 'expel', 'shut a member out of the whole swarm, with those whom it invited', [
    'expel laptop',
    'expel Xq7Lm2Vt9RbK --drop-pages',
  ])
    .argument('<MEMBER>', 'its name, or the end of its peer id, as "rookery peers" shows them')
    .option('--drop-pages', 'also withdraw the pages that it brought')
    .option('--yes', 'do not ask, even if other members or the only copies of pages go with it');
  setAction(expel, async () => (await import('../commands/expel.js')).expel);

  const key = addCommand(program, 'swarm-key', 'make a key without which no peer can connect', [
    'swarm-key friends.key',
  ]).argument('<FILE>', 'a new file, to give to "start --swarm-key"');
  setAction(key, async () => (await import('../commands/swarm-key.js')).makeSwarmKey);
}
