import type { Command } from 'commander';
import { act, addCommand, withSettings } from '../declare.js';

export function declareStorage(program: Command): void {
  const doctor = addCommand(program, 'doctor', 'check the stored pages, the index, reachability and limits', [
    'doctor',
    'doctor --rebuild',
  ]).option('--rebuild', 'first make the indexes anew from the stored pages');
  act(withSettings(doctor), async (call) => (await import('../commands/doctor.js')).doctor(call, doctor.opts()));

  const backup = addCommand(program, 'backup', "write the whole node to a file, the node's key included", [
    'backup node.backup',
  ]).argument('<FILE>', 'a new file, or an earlier backup to replace');
  act(backup, async (call) => (await import('../commands/backup.js')).backup(call, backup.args[0]));

  const restore = addCommand(program, 'restore', "make an empty folder a backup's node, or bring its pages back", [
    'restore node.backup',
    'restore node.backup --data ./new-folder',
  ]).argument('<FILE>', 'what "rookery backup" wrote');
  act(restore, async (call) => (await import('../commands/backup.js')).restore(call, restore.args[0]));
}
