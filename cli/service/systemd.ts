import { join } from 'node:path';
import { type ServicePlatform, WRITTEN_BY } from './platform.js';

const UNIT = 'rookery.service';

export function systemd(home: string, configHome = ''): ServicePlatform {
  const folder = join(configHome.startsWith('/') ? configHome : join(home, '.config'), 'systemd', 'user');
  return {
    file: join(folder, UNIT),
    links: [join(folder, 'default.target.wants', UNIT)],
    define,
    afterInstall: [
      ['systemctl --user daemon-reload', 'reads the file'],
      ['systemctl --user enable rookery', 'starts the node at each login'],
      ['systemctl --user restart rookery', 'starts it now'],
      ['loginctl enable-linger', 'starts it at boot, and keeps it after you log out'],
      ['journalctl --user -u rookery', 'shows its log'],
    ],
    stopCommand: 'systemctl --user stop rookery && systemctl --user daemon-reload',
  };
}

/** The system's unit in systemd/ also confines the node. A user's cannot, and the node may have to read that user's files. */
function define(command: string[]): string {
  // systemd refuses a program whose path has one of these characters, but takes any argument.
  const words = /["'\\\p{Cc}]/u.test(command[0]) ? ['/usr/bin/env', ...command] : command;
  return `# ${WRITTEN_BY}
# Make changes of your own with "systemctl --user edit rookery".
[Unit]
Description=rookery, a peer-to-peer web search node

[Service]
# The colon keeps systemd from reading a dollar sign as a variable.
ExecStart=:${words.map(quoted).join(' ')}
# glibc then gives back what a crawl or an import has freed.
Environment=MALLOC_ARENA_MAX=2 MALLOC_MMAP_THRESHOLD_=65536
Restart=on-failure
RestartSec=10
# Wrong settings stay wrong until someone mends them.
RestartPreventExitStatus=2
# The node ends its own browser, after it has stopped giving it work.
KillMode=mixed

[Install]
WantedBy=default.target
`;
}

function quoted(word: string): string {
  if (/^[\w/.:=@+-]+$/.test(word)) return word;
  const escaped = word
    .replace(/["\\]/g, '\\$&')
    .replaceAll('%', '%%')
    .replace(/\p{Cc}/gu, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return `"${escaped}"`;
}
