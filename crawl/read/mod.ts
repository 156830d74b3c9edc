export {
  FORMATS,
  formatOf,
  MAX_BYTES as MAX_BODY_BYTES_OF,
  PAGE_TYPES,
  type PageType,
  tooLargeReason,
} from './formats.js';
export type * from './page.js';
export { readResource } from './read-resource.js';
export type * from './resource.js';
export { checkSelectors } from './selectors.js';
