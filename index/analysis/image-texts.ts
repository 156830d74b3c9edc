import type { Document } from '../model/mod.js';
import { pathText } from './filter-terms.js';

/** Only this many of a page's images are indexed. */
const MAX_PICTURES = 200;
const MAX_NAME_LENGTH = 200;

export type Picture = Document['images'][number];

export function indexedPictures(pictures: Picture[]): Picture[] {
  return pictures.slice(0, MAX_PICTURES);
}

/** The alt text, caption and file name of each image that is indexed. */
export function pictureTexts(pictures: Picture[]): string[] {
  return indexedPictures(pictures).flatMap(({ url, alt, caption }) => [alt, caption, fileName(url)]);
}

function fileName(url: string): string {
  const path = url.split(/[?#]/)[0].slice(-MAX_NAME_LENGTH);
  return pathText(path.slice(path.lastIndexOf('/') + 1).replace(/\.\w+$/, ''));
}
