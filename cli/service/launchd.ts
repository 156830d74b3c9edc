import { join } from 'node:path';
import { escapeUTF8 } from 'entities';
import { wrongUsage } from '../terminal/failure.js';
import { type ServicePlatform, WRITTEN_BY } from './platform.js';

const LABEL = 'rookery';
const FILE = `Library/LaunchAgents/${LABEL}.plist`;
const LOG = 'Library/Logs/rookery.log';

export function launchd(home: string): ServicePlatform {
  const stopCommand = `launchctl bootout gui/$(id -u)/${LABEL}`;
  return {
    file: join(home, FILE),
    links: [],
    define: (command) => define(command, join(home, LOG)),
    afterInstall: [
      [stopCommand, 'stops the earlier service, if there is one'],
      [`launchctl bootstrap gui/$(id -u) ~/${FILE}`, 'starts the node now, and at each login'],
      [`tail -f ~/${LOG}`, 'shows its log'],
    ],
    stopCommand,
  };
}

function define(command: string[], log: string): string {
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- ${WRITTEN_BY} -->
<plist version="1.0">
<dict>
  <key>Label</key>${string(LABEL)}
  <key>ProgramArguments</key>
  <array>
    ${command.map(string).join('\n    ')}
  </array>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ExitTimeOut</key><integer>90</integer>
  <key>StandardOutPath</key>${string(log)}
  <key>StandardErrorPath</key>${string(log)}
</dict>
</plist>
`;
}

function string(text: string): string {
  if (/(?![\t\n])\p{Cc}/u.test(text)) {
    throw wrongUsage(`a launchd file cannot hold the control character in ${JSON.stringify(text)}; leave it out`);
  }
  return `<string>${escapeUTF8(text)}</string>`;
}
