// Downloads Debian's documentation packages and prepares their pages in the cache.
import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { linkRewriter, linkSyntax } from './links.mjs';
import { cacheDir, catalogue, selectSites, walk } from './sites.mjs';

/** Runs apt-get; if that fails, updates the package lists and tries once more. */
export function apt(args, cwd) {
  const options = { cwd, stdio: ['ignore', 2, 2] };
  const command = (...rest) =>
    process.getuid() === 0 || rest[0] === 'download' ? ['apt-get', rest] : ['sudo', ['-n', 'apt-get', ...rest]];
  if (spawnSync(...command(...args), options).status === 0) return;
  execFileSync(...command('update'), options);
  execFileSync(...command(...args), options);
}

function download(site, scratch) {
  const debs = path.join(cacheDir(), 'debs');
  const find = (dir) =>
    fs.readdirSync(dir).find((file) => file.startsWith(`${site.package}_`) && file.endsWith('.deb'));
  fs.mkdirSync(debs, { recursive: true });
  if (!find(debs)) {
    apt(['download', site.package], scratch);
    fs.renameSync(path.join(scratch, find(scratch)), path.join(debs, find(scratch)));
  }
  return path.join(debs, find(debs));
}

function prepare(root, rewriter) {
  const files = [...walk(root)];
  // Only links to the site's own files stay: the others point into packages that are not here.
  const targets = files
    .filter(({ link }) => link)
    .map(({ file }) => [root + file, fs.existsSync(root + file) && fs.realpathSync(root + file)]);
  for (const [file, target] of targets) {
    fs.unlinkSync(file);
    if (target && target.startsWith(`${root}/`) && fs.statSync(target).isFile())
      fs.symlinkSync(path.relative(path.dirname(file), target), file);
  }
  for (const { file, link } of files) {
    if (link || !linkSyntax(file)) continue;
    const before = fs.readFileSync(root + file, 'latin1');
    const after = rewriter[linkSyntax(file)](before);
    if (after === before) continue;
    const { mtime } = fs.statSync(root + file);
    fs.writeFileSync(root + file, after, 'latin1');
    fs.utimesSync(root + file, mtime, mtime);
  }
}

/** Brings a set into the cache. A site is prepared again only when the catalogue's links or the rewriting code changed. */
export function fetchSet(set, { sitesFile, only } = {}) {
  const all = catalogue(sitesFile);
  const rewriter = linkRewriter(all);
  const recipe = createHash('sha256')
    .update(JSON.stringify(all.map((site) => [site.name, site.package, site.root, site.mirrors, site.translations])))
    .update(fs.readFileSync(new URL('links.mjs', import.meta.url)))
    .digest('hex');
  for (const site of selectSites(set, { sitesFile, only })) {
    const stamp = `${site.dir}.recipe`;
    if (fs.existsSync(site.dir) && fs.existsSync(stamp) && fs.readFileSync(stamp, 'utf8') === recipe) continue;
    fs.mkdirSync(path.dirname(site.dir), { recursive: true });
    const scratch = fs.realpathSync(fs.mkdtempSync(path.join(cacheDir(), 'unpack-')));
    try {
      const deb = download(site, scratch);
      execFileSync('dpkg', ['-x', deb, scratch]);
      prepare(path.join(scratch, site.root), rewriter);
      fs.rmSync(site.dir, { recursive: true, force: true });
      fs.renameSync(path.join(scratch, site.root), site.dir);
      fs.writeFileSync(stamp, recipe);
      console.error(`prepared ${site.name} from ${path.basename(deb)}`);
    } finally {
      fs.rmSync(scratch, { recursive: true, force: true });
    }
  }
}
