import { ACME, batch, record, suspend, TOPIC, upsert } from '../support/events.ts';
import { useWorlds } from '../support/world.ts';

const newWorld = useWorlds();
let world;
beforeEach(async () => {
  world = await newWorld();
});

it('holds the cause, the ids that could be read, and the record as delivered', async () => {
  const event = suspend(3, { Reason: undefined }, { CorrelationId: 'request-1' });
  const delivered = {
    ...record(event, { key: ACME, headers: { trace: 'é' } }),
    partition: 4,
    offset: 2 ** 40,
    timestampType: 'CREATE_TIME',
  };
  await world.deliver(delivered);

  expect(await world.letters()).toEqual([
    {
      format: 1,
      code: 'NEWS_REPLICA_INVALID_PAYLOAD',
      reason: 'missing-field',
      detail: 'Reason is required',
      consumerGroup: 'news-identity-companies',
      time: '2026-03-01T07:01:00.000Z',
      MessageId: event.MessageId,
      CompanyId: ACME,
      Kind: 'Suspend',
      SourceVersion: 3,
      CorrelationId: 'request-1',
      record: delivered,
    },
  ]);
});

it('names the company by the key when the value does not', async () => {
  await world.deliver(record(null, { key: ACME.toUpperCase() }));

  expect(await world.letters()).toMatchObject([{ CompanyId: ACME }]);
});

it('keeps only the position of a record that will not fit', async () => {
  await world.deliver(record('x'.repeat(900_000)), record('x', { headers: { big: 'é'.repeat(200_000) } }));

  expect((await world.letters()).map(({ record, recordOmitted }) => ({ record, recordOmitted }))).toEqual([
    { record: { topic: TOPIC, partition: 0, offset: 0 }, recordOmitted: true },
    { record: { topic: TOPIC, partition: 0, offset: 1 }, recordOmitted: true },
  ]);
});

it('sends characters that SQS refuses, and gets them back', async () => {
  const odd = '\u0000\u007f\ufffe\uffff🏠';
  await world.deliver(record(upsert(0, {}, { MessageId: odd }), { headers: { [`${odd}\ud800`]: 'v' } }));

  expect(await world.letters()).toMatchObject([
    { MessageId: odd, record: { headers: [{ [`${odd}\ud800`]: [118] }] } },
  ]);
});

it('splits letters into batches that SQS takes, by count and by size', async () => {
  const large = Array.from({ length: 5 }, () => record('x'.repeat(300_000)));
  await world.deliver(...large, ...Array.from({ length: 25 }, () => record('x')));

  expect(await world.letters()).toHaveLength(30);
  expect(world.logged('retrying')).toEqual([]);
});

it('gives a letter even to a record that is not an object', async () => {
  const event = batch([upsert(1)]);
  event.records.odd = [null, 'text', { value: 5, headers: [null, { MessageId: {} }] }];

  expect(await world.invoke(event)).toEqual({ consumed: 1, 'dead-lettered': 3 });
});
