import { createReader } from 'company-replica/reader';
import attendees from '../../examples/attendees/replica.ts';
import { ACME, companyId as id, jsonLines, message, record } from '../support/events.ts';
import { useScratch } from '../support/process.ts';
import { failing } from '../support/proxy.ts';
import { useWorlds } from '../support/world.ts';

const newWorld = useWorlds();
const scratch = useScratch();
let world;
let reader;
beforeEach(async () => {
  world = await newWorld(attendees);
  reader = createReader(attendees, {
    tableName: world.env.REPLICA_TABLE_NAME,
    clientConfig: world.options.clients.dynamodb,
  });
});

const customer = (Version, fields) => ({
  TenantId: 'north',
  CustomerId: ACME,
  Version,
  Name: `Name ${Version}`,
  Email: 'c@example.com',
  ...fields,
});
const [registered, updated, deleted] = ['Registered', 'Updated', 'Deleted'].map(
  (kind) => (version, fields, metadata) => message(`Customer${kind}`, customer(version, fields), metadata),
);
const nameIn = async (tenant, customerId = ACME) => (await reader.forTenant(tenant).get(customerId))?.Name;

it('an update that beats its registration creates the row', async () => {
  expect(await world.deliver(updated(2), registered(1))).toEqual(['consumed', 'skipped-stale']);
  expect(await nameIn('north')).toBe('Name 2');
});

it('a newer registration overwrites', async () => {
  expect(await world.deliver(registered(1), registered(2))).toEqual(['consumed', 'consumed']);
  expect(await nameIn('north')).toBe('Name 2');
});

describe('tenants', () => {
  it("no event or read reaches another tenant's row", async () => {
    await world.deliver(
      registered(5),
      registered(1, { TenantId: 'south' }),
      deleted(9, { TenantId: 'north#' }),
      deleted(9, { TenantId: 'North' }),
    );

    expect([await nameIn('north'), await nameIn('south'), await nameIn('east')]).toEqual([
      'Name 5',
      'Name 1',
      undefined,
    ]);
    await expect(reader.get(ACME)).rejects.toThrow('forTenant');
    expect(() => reader.forTenant(undefined)).toThrow('not a valid TenantId');
  });

  it('may be named in the payload, beside it or in a header, but must be named, and only once', async () => {
    const bare = { TenantId: undefined };
    await world.deliver(
      registered(1, bare, { tenant_id: 'beside' }),
      record(registered(2, bare), { headers: { 'Tenant-Id': 'header' } }),
      registered(3, bare),
      record(registered(4), { headers: { TenantId: 'south' } }),
      registered(5, { TenantId: ' ' }),
    );

    expect((await world.rows()).map(({ Id }) => Id)).toEqual([`beside#${ACME}`, `header#${ACME}`]);
    expect((await world.letters()).map(({ reason }) => reason)).toEqual([
      'missing-field',
      'ambiguous-field',
      'invalid-field',
    ]);
  });

  it('is named in a dead letter, wherever the message had it', async () => {
    await world.deliver(record(deleted(0, { TenantId: undefined }), { headers: { TenantId: 'south' } }));

    expect(await world.letters()).toMatchObject([{ TenantId: 'south', CustomerId: ACME }]);
  });
});

describe('a deletion', () => {
  it('leaves a tombstone with no content, which readers do not see and a late event cannot undo', async () => {
    await world.deliver(registered(1));

    expect(await world.deliver(deleted(3), updated(2), registered(1))).toEqual([
      'deleted',
      'skipped-stale',
      'skipped-stale',
    ]);
    expect(await nameIn('north')).toBeUndefined();
    expect(JSON.stringify(await world.rows())).not.toMatch(/Name|Email/);
  });

  it('holds when it arrives before everything else', async () => {
    await world.deliver(deleted(2));

    expect(await world.deliver(registered(1))).toEqual(['skipped-stale']);
    expect((await world.reconcile([customer(2)])).counts.ahead).toBe(1);
  });

  it('gives way to a newer registration', async () => {
    await world.deliver(registered(1), deleted(2), registered(3));

    expect(await nameIn('north')).toBe('Name 3');
    expect((await world.rows())[0]).not.toHaveProperty('Tombstone');
  });
});

describe('reconciliation', () => {
  const asOf = '2026-03-01T08:00:00.000Z';
  const AFTER = { CreatedAt: '2026-03-01T09:00:00Z' };
  const everyone = Array.from({ length: 20 }, (_, n) => customer(1, { CustomerId: id(n + 1) }));
  const [lost, ...rest] = everyone;
  const prune = (lines, options) => world.reconcile(lines, { asOf, deletion: {}, ...options });
  beforeEach(() => world.deliver(...everyone.map((each) => registered(1, each))));

  it('finds a lost deletion, and deletes only when asked', async () => {
    const file = scratch.write('export', jsonLines(rest));
    const run = async (...flags) =>
      (await world.cli('reconcile', file, '--replica', 'examples/attendees/replica.ts', '--json', ...flags))
        .json;

    expect(await run()).toMatchObject({ orphans: 1 });
    expect(await run('--delete', '--as-of', asOf, '--dry-run')).toMatchObject({ deleted: 1 });
    expect(await nameIn('north', lost.CustomerId)).toBe('Name 1');

    expect(await run('--delete', '--as-of', asOf)).toMatchObject({
      deleted: 1,
      details: { deleted: [{ tenant: 'north', id: lost.CustomerId }] },
    });
    expect(await nameIn('north', lost.CustomerId)).toBeUndefined();
    expect(await run()).toMatchObject({ orphans: 0 });
  });

  it('makes a tombstone that nothing from before the export undoes, but anything later does', async () => {
    await prune(rest);

    expect(await world.deliver(updated(2, { CustomerId: lost.CustomerId }))).toEqual(['skipped-stale']);
    expect((await world.reconcile(everyone)).counts.ahead).toBe(1);
    expect(
      (await world.reconcile([{ ...lost, Version: 2 }], { asOf: '2026-03-01T07:30:00.000Z' })).counts.ahead,
    ).toBe(1);
    expect((await world.reconcile(everyone, { asOf: '2026-03-01T09:00:00.000Z' })).counts.created).toBe(1);
  });

  it('spares a row that is newer than the export, even one that changes during the run', async () => {
    await world.deliver(registered(1, { CustomerId: id(99) }, AFTER));
    world.proxy.intercept = failing('PutItem', 1, (forward) =>
      world.deliver(updated(2, { CustomerId: lost.CustomerId }, AFTER)).then(() => forward()),
    );

    expect((await prune(rest)).counts).toMatchObject({ orphans: 2, spared: 2, deleted: 0 });
  });

  it.each([
    ['is cut short', jsonLines(everyone.slice(0, 10)), '10 of the 20 rows of tenant north would go'],
    ['ends in half a line', jsonLines(everyone).slice(0, -20), 'invalid lines'],
    ['has only a header', 'TenantId,CustomerId,Version,Name,Email\n', 'no records'],
  ])('deletes nothing if the export %s', async (_, content, why) => {
    const { refusal, counts } = await prune(content);

    expect([refusal, counts.deleted]).toEqual([expect.stringContaining(why), 0]);
  });

  it('deletes more when the limit is raised', async () => {
    expect((await prune(everyone.slice(0, 10), { deletion: { maxDeletes: 10 } })).counts.deleted).toBe(10);
  });

  it("does not take one tenant's export for everyone's", async () => {
    await world.deliver(registered(1, { TenantId: 'south' }));

    expect((await prune(rest)).refusal).toContain('tenant south');
    expect((await prune(rest, { tenant: 'north' })).counts).toMatchObject({ orphans: 1, deleted: 1 });
    expect(await nameIn('south')).toBe('Name 1');
  });
});
