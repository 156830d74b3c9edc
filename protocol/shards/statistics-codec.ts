import { pack, PartitionSet, type Statistics, type Term, unpack } from '../../index/mod.js';
import type { Codec } from '../model/method.js';
import * as wire from '../wire/shard.js';
import { translate } from './codec.js';
import { termFromWire, termToWire } from './query-codec.js';

export type TermsQuestion = { partitions: PartitionSet; terms: Term[] };

export const termsCodec: Codec<TermsQuestion> = translate(
  wire.TermsRequest,
  ({ partitions, terms }) => ({ partitions: partitions.encode(), terms: terms.map(termToWire) }),
  ({ partitions, terms }) => ({ partitions: PartitionSet.decode(partitions), terms: terms.map(termFromWire) }),
);

export const statisticsCodec: Codec<Statistics> = translate(
  wire.StatisticsResponse,
  ({ totals, frequencies, restOnly }) => ({
    totals: pack((packer) => packer.totals(totals)),
    frequencies: pack((packer) => packer.varints(frequencies)),
    restOnly: pack((packer) => packer.varints(restOnly)),
  }),
  (message) => {
    const frequencies = unpack(message.frequencies, (input) => input.untilEnd(() => input.varint()));
    return {
      totals: unpack(message.totals, (input) => input.totals()),
      frequencies,
      restOnly: unpack(message.restOnly, (input) => frequencies.map((frequency) => input.varint(frequency))),
    };
  },
);
