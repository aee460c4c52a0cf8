/** Checked by tsc, which fails if an expected error is not one. */
import { defineReplica, guid, reject, text, version } from 'company-replica/define';
import * as z from 'zod';

const schema = z.object({ Key: guid, Version: version });
const common = { name: 'N', topic: 't', group: 'g', row: z.object({ State: z.enum(['on', 'off']) }) };
const types = ['t'];

defineReplica({
  ...common,
  key: 'Key',
  version: 'Version',
  events: {
    Fine: {
      types,
      schema: schema.extend({ Note: text }),
      ifMissing: 'skip',
      apply: (row, { payload }) => (payload.Note ? { State: 'on' } : row),
    },
    // @ts-expect-error: the payload has no such field
    Field: { types, schema, ifMissing: 'skip', apply: (_, { payload }) => ({ State: payload.Note }) },
    // @ts-expect-error: there may be no row
    Missing: { types, schema, ifMissing: 'create', apply: (row) => ({ State: row.State }) },
    // @ts-expect-error: not one of the row's states
    Value: { types, schema, ifMissing: 'create', apply: () => ({ State: 'maybe' }) },
    // @ts-expect-error: a remembered event can't be rejected
    Late: { types, schema, ifMissing: 'remember', apply: () => reject('no', 'no') },
  },
});

defineReplica({
  ...common,
  // @ts-expect-error: the payload has no such key
  key: 'Id',
  version: 'Version',
  events: { Gone: { types, schema, deletes: true } },
});
