import { defineReplica, guid, type LocalSetup, reject, text, version } from 'company-replica/define';
import * as z from 'zod';
import journals from '../journals/replica.ts';
import { copyFiles, ourKey } from './files.ts';

const stage = z.enum(['Submitted', 'Reviewed', 'Accepted', 'Declined', 'Published']);
type Stage = z.infer<typeof stage>;

const NEXT: Record<Stage, Stage[]> = {
  Submitted: ['Reviewed', 'Declined'],
  Reviewed: ['Accepted', 'Declined'],
  Accepted: ['Published'],
  Declined: [],
  Published: [],
};

const reference = z.object({ ArticleId: guid, Version: version });

export default defineReplica({
  name: 'Articles',
  topic: 'publishing.articles.v1',
  group: 'articles-replica',
  key: 'ArticleId',
  version: 'Version',
  row: z.object({ Title: z.string(), JournalId: z.string(), Stage: stage, Files: z.array(z.string()) }),
  references: [journals],
  events: {
    Submitted: {
      types: ['ArticleSubmitted'],
      schema: reference.extend({
        Title: text,
        Journal: z.object({ JournalId: guid, Title: text }),
        Files: z.array(z.string().min(1).max(200)).max(20),
      }),
      ifExists: 'dead-letter',
      apply: (_, { id, payload }) => ({
        Title: payload.Title,
        JournalId: payload.Journal.JournalId,
        Stage: 'Submitted',
        Files: payload.Files.map((file) => ourKey(id, file)),
      }),
      async beforeCommit({ id, payload: { Files, Journal } }, tools) {
        const rejection = await copyFiles(id, Files, tools);
        return rejection ?? tools.createIfMissing(journals, Journal.JournalId, { Title: Journal.Title });
      },
    },
    Advanced: {
      types: ['ArticleAdvanced'],
      schema: reference.extend({ Stage: stage }),
      ifMissing: 'dead-letter',
      apply: (row, { payload: { Stage } }) =>
        NEXT[row.Stage].includes(Stage)
          ? { ...row, Stage }
          : reject('illegal-stage', `${Stage} can't follow ${row.Stage}`),
    },
  },
});

export const local: LocalSetup = {
  env: { UPLOADS_BUCKET: 'uploads', FILES_BUCKET: 'article-files' },
  buckets: {
    uploads: { 'tides/paper.pdf': 'A paper on tides', 'tides/figure 1.png': 'A figure' },
    'article-files': {},
  },
};
