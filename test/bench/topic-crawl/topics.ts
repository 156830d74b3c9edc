import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { derivedFile } from '../web.js';

export interface BenchTopic {
  words: string;
  /** The crawler's weights were chosen on the topics of the first half, and on no other. */
  half: 'tuned' | 'held out';
  /** Matches the places of the topic's pages. See `placeOf`. */
  places: RegExp;
  /** The place of a page that stands in for the words under `--like`. */
  example: string;
}

export const TOPICS: BenchTopic[] = [
  { words: 'file systems', half: 'tuned', places: /^15\/filesystems\//, example: '15/filesystems/fuse.html' },
  {
    words: 'signal processing',
    half: 'tuned',
    places: /^20\/reference\/generated\/scipy\.signal/,
    example: '20/reference/signal.html',
  },
  {
    words: 'regular expressions regex',
    half: 'tuned',
    places: /^18\/en\/cpp\/regex|^16\/java\.base\/java\/util\/regex\/|^1\/(?:library\/re|howto\/regex)\.html/,
    example: '18/en/cpp/regex.html',
  },
  {
    words: 'cryptography',
    half: 'tuned',
    places: /^16\/java\.base\/javax\/crypto\//,
    example: '16/java.base/javax/crypto/Cipher.html',
  },
  {
    words: 'geographic GIS',
    half: 'tuned',
    places: /^6\/ref\/contrib\/gis\//,
    example: '6/ref/contrib/gis/tutorial.html',
  },
  { words: 'hardware monitoring sensors', half: 'held out', places: /^15\/hwmon\//, example: '15/hwmon/lm75.html' },
  {
    words: 'concurrency',
    half: 'held out',
    places: /^16\/java\.base\/java\/util\/concurrent\//,
    example: '16/java.base/java/util/concurrent/package-summary.html',
  },
  {
    words: 'interpolation',
    half: 'held out',
    places: /^20\/reference\/generated\/scipy\.interpolate/,
    example: '20/reference/interpolate.html',
  },
  {
    words: 'interprocess communication shared memory',
    half: 'held out',
    places: /^19\/(?:boost\/)?interprocess/,
    example: '19/interprocess/sharedmemorybetweenprocesses.html',
  },
  {
    words: 'asyncio asynchronous I/O',
    half: 'held out',
    places: /^1\/library\/asyncio/,
    example: '1/library/asyncio-task.html',
  },
];

/** Returns the last number of the site's address, and the path. A folder is taken for its `index.html`. */
export function placeOf(url: string): string {
  return url.replace(/^http:\/\/127\.0\.1\.(\d+):\d+/, '$1').replace(/\/$/, '/index.html');
}

/** Lists the places of all the pages of `large`. */
export async function allPlaces(): Promise<string[]> {
  const places: string[] = [];
  for await (const line of createInterface(createReadStream(derivedFile('text', 'large'), 'latin1'))) {
    places.push(placeOf(JSON.parse(/"http:[^"]+"/.exec(line)![0])));
  }
  return places;
}
