import { createReader } from 'company-replica/reader';
import journals from '../../examples/journals/replica.ts';
import { ACME, message } from '../support/events.ts';
import { useWorlds } from '../support/world.ts';

const newWorld = useWorlds();
let world;
beforeEach(async () => {
  world = await newWorld(journals);
});

const created = (Version, Title) => message('JournalCreated', { JournalId: ACME, Version, Title });
const updated = (Version, Title) =>
  message('JournalUpdated', { JournalId: ACME, Version, Title, Issn: '0000-0019' });

it('a second creation is skipped quietly, whatever its version', async () => {
  expect(await world.deliver(created(1, 'First'), created(1, 'Second'), created(9, 'Third'))).toEqual([
    'consumed',
    'skipped-existing',
    'skipped-existing',
  ]);
  expect(await world.row()).toMatchObject({ Title: 'First', SourceVersion: 1 });
  expect(await world.letters()).toEqual([]);
});

it('an update makes the row or replaces it', async () => {
  expect(await world.deliver(updated(2, 'Two'), created(1, 'One'), updated(3, 'Three'))).toEqual([
    'consumed',
    'skipped-existing',
    'consumed',
  ]);

  const reader = createReader(journals, {
    tableName: world.env.REPLICA_TABLE_NAME,
    clientConfig: world.options.clients.dynamodb,
  });
  expect(await reader.get(ACME)).toEqual({
    Id: ACME,
    Title: 'Three',
    Issn: '0000-0019',
    SourceVersion: '3',
    UpdatedAt: expect.any(String),
  });
});

it('has its own names in logs, metrics and dead letters', async () => {
  await world.deliver(created(1, 'One'), updated(2, ''));

  expect(world.logged('consumed')).toMatchObject([{ JournalId: ACME, Kind: 'Created' }]);
  expect(world.metric('journals_upserted_total', { kind: 'Created', service: 'Journals' })).toBe(1);
  expect(await world.letters()).toMatchObject([
    { code: 'JOURNALS_INVALID_PAYLOAD', consumerGroup: 'journals-replica', JournalId: ACME },
  ]);
});
