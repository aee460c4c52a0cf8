import { defineReplica, guid, text, version } from 'company-replica/define';
import * as z from 'zod';

const journal = z.object({ JournalId: guid, Version: version, Title: text, Issn: z.string().nullish() });

const toRow = ({ Title, Issn }: z.infer<typeof journal>) => ({ Title, Issn: Issn ?? undefined });

export default defineReplica({
  name: 'Journals',
  topic: 'publishing.journals.v1',
  group: 'journals-replica',
  key: 'JournalId',
  version: 'Version',
  row: z.object({ Title: z.string(), Issn: z.string().optional() }),
  events: {
    Created: {
      types: ['JournalCreated'],
      schema: journal,
      ifExists: 'skip',
      apply: (_, { payload }) => toRow(payload),
    },
    Updated: {
      types: ['JournalUpdated'],
      schema: journal,
      ifMissing: 'create',
      apply: (_, { payload }) => toRow(payload),
    },
  },
  snapshot: { schema: journal, apply: (_, { payload }) => toRow(payload) },
});
