import type { Command } from 'commander';
import { act, addCommand } from '../declare.js';

const PEER = 'a peer id, as "rookery peers" shows it';

export function declareTrust(program: Command): void {
  const ban = addCommand(program, 'ban', 'neither ask, serve nor believe a peer; with none, list the banned', [
    'ban 12D3KooW...',
    'ban',
  ]).argument('[PEER...]', PEER);
  act(ban, async (call) => (await import('../commands/ban.js')).ban(call, 'ban', ban.args));

  const unban = addCommand(program, 'unban', 'trust a banned or caught peer again', ['unban 12D3KooW...']).argument(
    '<PEER...>',
    PEER,
  );
  act(unban, async (call) => (await import('../commands/ban.js')).ban(call, 'unban', unban.args));
}
