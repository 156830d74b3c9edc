import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';

// The compiler does not copy the assets to dist/, so the built module reads them from the source folder.
const FOLDER = new URL(import.meta.url.endsWith('.ts') ? 'assets/' : '../../../node/web/assets/', import.meta.url);

function load(name: string, type: string): { path: string; type: string; text: string } {
  const text = readFileSync(new URL(name, FOLDER), 'utf8');
  return { path: `/assets/${hash('sha256', text).slice(0, 10)}/${name}`, type: `${type}; charset=utf-8`, text };
}

/** Each path holds a hash of its content, so browsers may keep it for good. */
export const ASSETS = {
  'style.css': load('style.css', 'text/css'),
  'page.js': load('page.js', 'text/javascript'),
  'icon.svg': load('icon.svg', 'image/svg+xml'),
};

export function assetPath(name: keyof typeof ASSETS): string {
  return ASSETS[name].path;
}
