import { Argument, type Command } from 'commander';
import { addCommand, setAction, withSettings } from './declare.js';

export function declareFolders(program: Command): void {
  const folder = addCommand(program, 'folder', 'list, add or remove the folders whose files are searched privately', [
    'folder add ~/notes',
    'folder list',
    'folder remove ~/notes',
  ])
    .addArgument(new Argument('[ACTION]', 'list by default').choices(['list', 'add', 'remove']))
    .argument('[PATH]', 'a folder on this machine; its hidden and git-ignored files are left out');
  setAction(withSettings(folder), async () => (await import('../commands/folder.js')).folder);
}
