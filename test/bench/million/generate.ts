// Writes a made-up corpus and its queries, and prints the names of the files.
import { madeCorpus } from './corpus-files.js';

const [pages, folder, ...rest] = process.argv.slice(2);
if (!/^[1-9]\d*$/.test(pages ?? '') || rest.length > 0) {
  console.error('usage: npm run bench:corpus -- PAGES [FOLDER]');
  process.exit(2);
}
console.log(Object.values(await madeCorpus(Number(pages), folder)).join('\n'));
