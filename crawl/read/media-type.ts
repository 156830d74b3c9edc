/** Returns the media type in lower case and without parameters, or ''. Of repeated headers the last one counts. */
export function mediaTypeOf(headers: Record<string, string>): string {
  const header = headers['content-type'] ?? '';
  return /[\w.+-]{1,50}\/[\w.+-]{1,100}/.exec(header.slice(header.lastIndexOf('\n') + 1))?.[0].toLowerCase() ?? '';
}
