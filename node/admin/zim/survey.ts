import type { ArchiveFacts } from './addresses.js';
import type { ZimArchive } from './archive.js';
import { asFault, ZimFault } from './file.js';

const SAMPLES = 8;
const MAX_PROBES = 2000;
const MAX_SAMPLE_BYTES = 2 * 1024 * 1024;
/** Scrapers add the metadata first, so its values are among the first blobs. */
const FIRST_CLUSTERS = 4;
const FIRST_BLOBS = 32;
const MAX_NAME_BYTES = 200;

/** Reads the metadata, and a few pages from all over the directory. */
export async function surveyArchive(archive: ZimArchive): Promise<ArchiveFacts> {
  const facts: ArchiveFacts = {
    uuid: archive.header.uuid,
    name: (await archive.metadata('Name')) || (await archive.metadata('Title')),
    scraper: await archive.metadata('Scraper'),
    source: await archive.metadata('Source'),
    samples: [],
  };
  if (facts.name === '' && archive.lacksEntries) Object.assign(facts, await metadataWithoutEntries(archive));
  const step = Math.ceil(archive.entryCount / MAX_PROBES);
  for (let index = 0, tried = 0; index < archive.entryCount && tried < SAMPLES; index += step) {
    const entry = await archive.entry(index);
    if (entry instanceof ZimFault || entry.kind !== 'content' || !entry.mediaType.startsWith('text/html')) continue;
    tried++;
    const html = (await archive.content(entry, MAX_SAMPLE_BYTES))?.toString();
    if (html !== undefined) facts.samples.push({ path: entry.path, html });
  }
  return facts;
}

/** Tells the values of `Name` and `Scraper` by their shapes, when the entries that name them are lost. */
async function metadataWithoutEntries(archive: ZimArchive): Promise<Pick<ArchiveFacts, 'name' | 'scraper'>> {
  const values: string[] = [];
  for (let index = 0; index < Math.min(FIRST_CLUSTERS, archive.clusterCount); index++) {
    const cluster = await archive.cluster(index).catch(asFault);
    if (cluster instanceof ZimFault) continue;
    for (let blob = 0; blob < Math.min(FIRST_BLOBS, cluster.blobCount); blob++) {
      const value = await cluster.blob(blob, MAX_NAME_BYTES).catch(asFault);
      if (value instanceof Buffer) values.push(value.toString());
    }
  }
  return {
    name: values.find((value) => /^[a-z\d.-]+_[a-z]{2,3}_[\w.~-]+$/.test(value)) ?? '',
    scraper: values.find((value) => /^(?:mwoffliner|sotoki|devdocs2zim|warc2zim)[ -]v?\d/.test(value)) ?? '',
  };
}
