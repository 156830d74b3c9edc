import type { Document } from '../model/mod.js';
import { pathText } from './filter-terms.js';

/** Only this many of a page's images are indexed. */
const MAX_IMAGES = 200;
const MAX_NAME_LENGTH = 200;

export type IndexedImage = Document['images'][number];

export function indexedImages(images: IndexedImage[]): IndexedImage[] {
  return images.slice(0, MAX_IMAGES);
}

/** Returns the alt text, caption and file name of each image that is indexed. */
export function imageTexts(images: IndexedImage[]): string[] {
  return indexedImages(images).flatMap(({ url, alt, caption }) => [alt, caption, fileName(url)]);
}

function fileName(url: string): string {
  const path = url.split(/[?#]/)[0].slice(-MAX_NAME_LENGTH);
  return pathText(path.slice(path.lastIndexOf('/') + 1).replace(/\.\w+$/, ''));
}
