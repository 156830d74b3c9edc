import type { Command } from 'commander';
import { addCommand, setAction, withSettings } from './declare.js';

export function declareMaintenance(program: Command): void {
  const summary = 'stop waiting for members that do not answer, and for the partitions that only they hold';
  const giveUp = addCommand(program, 'give-up', summary, ['give-up', 'give-up --json']);
  setAction(giveUp, async () => (await import('../commands/status.js')).giveUp);

  const doctor = addCommand(program, 'doctor', 'check the stored pages, the index, reachability and limits', [
    'doctor',
    'doctor --rebuild',
    'doctor --repair',
  ]).option('--rebuild', 'first make the indexes anew from the stored pages');
  doctor.option('--repair', 'first save what can be read of a damaged store, and keep its files');
  setAction(withSettings(doctor), async () => (await import('../commands/doctor.js')).doctor);

  const backup = addCommand(program, 'backup', "write the whole node to a file, the node's key included", [
    'backup node.backup',
  ]).argument('<FILE>', 'a new file, or an earlier backup to replace');
  setAction(backup, async () => (await import('../commands/backup.js')).backup);

  const restore = addCommand(program, 'restore', "make an empty folder a backup's node, or bring its pages back", [
    'restore node.backup',
    'restore node.backup --data ./new-folder',
  ]).argument('<FILE>', 'what "rookery backup" wrote');
  setAction(restore, async () => (await import('../commands/backup.js')).restore);

  const peerHelp = 'a peer id, as "rookery peers" shows it';
  const ban = addCommand(program, 'ban', 'neither ask, serve nor believe a peer; with none, list the banned', [
    'ban 12D3KooW...',
    'ban',
  ]).argument('[PEER...]', peerHelp);
  setAction(ban, async () => (await import('../commands/ban.js')).ban);

  const unban = addCommand(program, 'unban', 'trust a banned or caught peer again', ['unban 12D3KooW...']);
  unban.argument('<PEER...>', peerHelp);
  setAction(unban, async () => (await import('../commands/ban.js')).unban);
}
