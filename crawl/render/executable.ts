import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome'];
const MAC_APPS = ['Chromium', 'Google Chrome'].map((name) => `Applications/${name}.app/Contents/MacOS/${name}`);
const WINDOWS_FOLDERS = ['Chromium', 'Google/Chrome'];
const HOW_TO_INSTALL: Partial<Record<NodeJS.Platform, string>> = {
  linux: 'install one with "sudo apt install chromium" or "sudo dnf install chromium"',
  darwin: 'install one with "brew install --cask google-chrome"',
  win32: 'install one with "winget install Google.Chrome"',
};

function usualPlaces({ HOME, LOCALAPPDATA, PROGRAMFILES, 'PROGRAMFILES(X86)': x86 }: NodeJS.ProcessEnv): string[] {
  const under = (roots: (string | undefined)[], paths: string[]): string[] =>
    roots.flatMap((root) => (root === undefined ? [] : paths.map((path) => join(root, path))));
  if (process.platform === 'darwin') return under(['/', HOME], MAC_APPS);
  if (process.platform !== 'win32') return ['/snap/bin/chromium', '/opt/google/chrome/chrome'];
  return under(
    [LOCALAPPDATA, PROGRAMFILES, x86],
    WINDOWS_FOLDERS.map((folder) => `${folder}/Application/chrome.exe`),
  );
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Returns the path of the browser that the operator named, or else of the first one that is installed. */
export function findBrowser(named: string | undefined, env: NodeJS.ProcessEnv = process.env): string | undefined {
  if (named !== undefined) return isProgram(named) ? named : undefined;
  const folders = (env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  return [...NAMES.flatMap((name) => folders.map((folder) => join(folder, name))), ...usualPlaces(env)].find(isProgram);
}

export function missingBrowserReason(named: string | undefined): string {
  const install = HOW_TO_INSTALL[process.platform] ?? 'install one';
  return named === undefined
    ? `no Chromium or Chrome was found; ${install}, or name it with "rookery start --browser FILE"`
    : `--browser names no program that can be run; correct the path, or drop it with --forget browser and ${install}`;
}
