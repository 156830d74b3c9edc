import { originOf, pathOf, withoutQuery } from '../../url/url.js';
import { isCommitHash, MAIN_BRANCHES } from '../../url/version.js';
import type { UrlPattern } from './url-pattern.js';

/** This is where a URL has a hash that may name a commit. */
export interface CommitReference {
  /** If the hash names a commit, one of these URLs may show the same thing on the main branch. */
  onBranches: string[];
  /** This is the path above the view and the hash, as `/ada/engine` is in `/ada/engine/blob/HASH/README`. */
  repository: string;
  /** The URL names more than the commit, as that of a file does. */
  hasSubject: boolean;
}

export function commitReferenceOf(url: string, { variables }: UrlPattern): CommitReference | undefined {
  const commit = variables.find(({ value }) => isCommitHash(value));
  if (!commit) return undefined;
  const forms = MAIN_BRANCHES.flatMap((branch) => [
    url.replace(commit.value, branch),
    url.replace(`/commit/${commit.value}`, `/branch/${branch}`),
  ]);
  const onBranches = [...new Set(forms)].filter((form) => form !== url);
  const path = withoutQuery(pathOf(url));
  const at = path.indexOf(commit.value);
  if (at < 0) return { onBranches, repository: originOf(url) + path, hasSubject: variables.length > 2 };
  const repository = originOf(url) + path.slice(0, at).replace(/\/[^/]+(?:\/commit)?\/$/, '');
  return { onBranches, repository, hasSubject: path.length > at + commit.value.length + 1 };
}
