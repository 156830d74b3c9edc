export const GET_WHOLE_COPY = 'get a whole copy and import it again';

/** Lines cross to a worker thread unread, in one buffer. */
export interface LineBatch {
  bytes: Uint8Array;
  /** Each line ends at one of these offsets, and the next one starts there. */
  ends: number[];
  /** It is true if the last line ends the file without a line break, which suggests that the file was cut off. */
  isCutOff: boolean;
  publish: boolean;
}

export type ReadItem<AnyPage> =
  /** A warning names a field that the page comes in without. */
  | { page: AnyPage; private: boolean; warning?: string }
  /** An alias that comes from a temporary redirect does not replace a page. */
  | { alias: { url: string; target: string }; private: boolean; temporary?: true }
  | { fault: string };

/** A line may also be blank, or the header of the list of pages in a WACZ archive, whose entries need no text. */
export type LineItem<AnyPage> = (ReadItem<AnyPage> | { ignored: 'blank' | 'archive list' }) & { lacksText?: true };
