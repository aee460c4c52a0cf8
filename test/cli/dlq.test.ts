import { readFileSync, statSync } from 'node:fs';
import { ACME, companyId, OTHER, onFailureMessage, record, suspend, upsert } from '../support/events.ts';
import { startCli, useScratch } from '../support/process.ts';
import { failing, refusal } from '../support/proxy.ts';
import { useWorlds } from '../support/world.ts';

const newWorld = useWorlds();
const scratch = useScratch();
let world;
beforeEach(async () => {
  world = await newWorld();
});

/** A dead letter whose record is valid now, as after a release that fixes the decoder. */
const letter = (event) => ({
  code: 'NEWS_REPLICA_INVALID_PAYLOAD',
  reason: 'unknown-event-type',
  CompanyId: event.Payload.CompanyId,
  record: record(event),
});

async function fillQueue() {
  await world.deliver(
    upsert(1, { Name: null }),
    upsert(2, { Name: null }),
    suspend(2, { CompanyId: OTHER, Reason: 5 }),
    record('junk'),
  );
  await world.enqueue('hello', onFailureMessage({ 0: [5, 9] }));
}

describe('dlq list', () => {
  beforeEach(fillQueue);

  it('counts by reason and company, suspensions first, and leaves the queue as it was', async () => {
    const before = (await world.bodies()).sort();
    const { json, code } = await world.cli('dlq', 'list', '--json');

    expect(code).toBe(0);
    expect(json.total).toBe(6);
    expect(Object.fromEntries(json.reasons.map(({ reason, messages }) => [reason, messages]))).toEqual({
      'missing-field': 2,
      'invalid-field': 1,
      'not-json': 1,
      'not-ours': 1,
      'retry-attempts-exhausted': 1,
    });
    expect(json.affected).toMatchObject([
      { id: OTHER, urgent: true, messages: 1, kinds: ['Suspend'] },
      { id: ACME, urgent: false, messages: 2 },
    ]);
    expect((await world.bodies()).sort()).toEqual(before);
  });

  it('filters by reason, company and time', async () => {
    const total = async (...filter) => (await world.cli('dlq', 'list', '--json', ...filter)).json.total;

    expect(await total('--reason', 'not-json')).toBe(1);
    expect(await total('--company', ACME.toUpperCase())).toBe(2);
    expect(await total('--since', '2026-03-01T07:30Z', '--until', '2026-03-02')).toBe(1);
  });
});

it('dlq export writes letters that can be corrected and replayed from the file', async () => {
  await world.deliver(
    upsert(2n ** 60n + 1n, { Name: null }),
    record(JSON.stringify(upsert(1, { CompanyId: OTHER })).slice(0, -1)),
    record(Buffer.from([255])),
  );
  const file = scratch.path('letters.jsonl');
  await world.cli('dlq', 'export', '--output', file);
  const corrected = readFileSync(file, 'utf8')
    .replace('"Name":null', '"Name":"Corrected"')
    .replace('\\"Active\\"}"', '\\"Active\\"}}"');
  const { json, code } = await world.cli(
    'dlq',
    'replay',
    '--json',
    '--file',
    scratch.write('corrected.jsonl', corrected),
  );

  expect(json).toMatchObject({
    replayed: 2,
    outcomes: { consumed: 2 },
    details: [{ why: 'invalid', detail: 'the value must be UTF-8' }],
  });
  expect(code).toBe(3);
  expect(await world.row()).toMatchObject({ Name: 'Corrected', SourceVersion: 2n ** 60n + 1n });
  expect(await world.bodies()).toHaveLength(3);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect((await world.cli('dlq', 'export', '--output', file)).stderr).toContain('already exists');
});

describe('dlq drop', () => {
  beforeEach(fillQueue);

  it('removes only what the filter selects', async () => {
    expect((await world.cli('dlq', 'drop', '--company', ACME, '--yes', '--json')).json).toEqual({
      selected: 2,
      dropped: 2,
      dryRun: false,
    });
    expect(await world.bodies()).toHaveLength(4);
  });

  it.each([
    [['--all', '--dry-run'], 0, 'Would drop 6'],
    [['--all'], 2, 'Pass --yes'],
    [['--yes'], 2, 'Say what to drop'],
  ])('%j removes nothing', async (flags, code, message) => {
    const result = await world.cli('dlq', 'drop', ...flags);

    expect([result.code, result.stdout + result.stderr]).toEqual([code, expect.stringContaining(message)]);
    expect(await world.bodies()).toHaveLength(6);
  });
});

describe('dlq replay', () => {
  it('deletes what is applied or skipped, and leaves the rest where it is, once', async () => {
    await world.deliver(upsert(5, { CompanyId: OTHER }), record('junk'));
    const foreign = [
      'hello',
      { code: 'SOMETHING_ELSE', reason: 'x', record: record(upsert(9)) },
      onFailureMessage({ 0: [1, 2] }, { topic: 'orders' }),
    ];
    await world.enqueue(
      letter(suspend(3)),
      letter(upsert(2)),
      letter(upsert(1)),
      letter(upsert(4, { CompanyId: OTHER })),
      ...foreign,
    );
    const { json, code } = await world.cli('dlq', 'replay', '--json');

    expect(json).toMatchObject({
      replayed: 4,
      kept: 4,
      outcomes: { consumed: 2, 'suspended-applied': 1, 'skipped-stale': 1 },
    });
    expect(code).toBe(3);
    expect(await world.row()).toMatchObject({ Name: 'Acme 2', Status: 'Suspended', SourceVersion: 3 });
    expect(await world.bodies()).toHaveLength(4);
  });

  it('opens a letter in the stored format', async () => {
    const value = Buffer.from(JSON.stringify(upsert(1))).toString('base64');
    await world.enqueue(
      `{"format":1,"code":"NEWS_REPLICA_INVALID_PAYLOAD","reason":"not-json","detail":"d","consumerGroup":"g","time":"2026-03-01T07:01:00.000Z","record":{"topic":"t","partition":0,"offset":1,"value":"${value}"}}`,
    );

    expect(await world.cli('dlq', 'replay')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Replayed: 1'),
    });
  });

  it('changes nothing in a dry run', async () => {
    await world.enqueue(letter(upsert(1)));

    expect((await world.cli('dlq', 'replay', '--dry-run', '--json')).json).toMatchObject({
      replayed: 1,
      outcomes: { consumed: 1 },
    });
    expect([await world.rows(), (await world.bodies()).length]).toEqual([[], 1]);
  });

  it('keeps a message whose write is refused, and says why in one line', async () => {
    await world.enqueue(letter(upsert(1)));
    world.proxy.intercept = failing('PutItem', Infinity, () => refusal('AccessDeniedException'));

    expect(await world.cli('dlq', 'replay')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^error: .*operator policy.*\n$/),
    });
    expect(await world.bodies()).toHaveLength(1);
  });

  it('keeps a range when it has no brokers, and replays the rest', async () => {
    await world.enqueue(onFailureMessage({ 0: [5, 9] }), letter(upsert(1)));
    const { json, code } = await world.cli('dlq', 'replay', '--json');

    expect(json).toMatchObject({
      replayed: 1,
      details: [{ why: 'kafka-failed', detail: expect.stringContaining('Pass --brokers') }],
    });
    expect([code, (await world.bodies()).length]).toEqual([1, 1]);
  });

  it('survives Ctrl-C: what is not done goes back, and a second run finishes', async () => {
    await world.enqueue(
      ...Array.from({ length: 1100 }, (_, n) => letter(upsert(1, { CompanyId: companyId(n + 1) }))),
    );
    const { child, done } = startCli(['dlq', 'replay', '--json'], { env: world.env });
    world.proxy.intercept = (call, forward) => {
      if (call.operation !== 'PutItem' || world.proxy.count('DeleteMessageBatch') === 0) return forward();
      if (!child.killed) child.kill('SIGINT');
      return done.then(() => undefined);
    };

    expect(await done).toMatchObject({ code: 130, json: { replayed: 1000, interrupted: true } });
    expect(await world.bodies()).toHaveLength(100);
    world.proxy.intercept = (_, forward) => forward();
    expect((await world.cli('dlq', 'replay')).code).toBe(0);
    expect([(await world.rows()).length, await world.bodies()]).toEqual([1100, []]);
  });

  it('ends by itself while new messages keep arriving', async () => {
    world.proxy.intercept = async (call, forward) => {
      if (call.operation === 'ReceiveMessage') await world.enqueue('more');
      return forward();
    };

    expect((await world.cli('dlq', 'replay')).code).toBe(3);
  });
});
