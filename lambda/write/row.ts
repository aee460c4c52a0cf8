import { isDeepStrictEqual } from 'node:util';
import { RESERVED_ATTRIBUTES } from '../define/define-replica.ts';
import { readVersion } from '../define/fields.ts';
import type { Fields, Replica } from '../define/types.ts';

/** What the table holds under one key. */
export interface Row {
  state: 'missing' | 'live' | 'deleted' | 'unreadable';
  /** The definition's attributes. For an unreadable row, whatever is there. */
  fields: Fields;
  /** 0 when there is none to read. */
  version: bigint;
  /** The last applied events, oldest first. */
  marks: readonly string[];
  /** The creation event's mark, which never ages out. */
  creationMark?: string;
  lastEventAt?: string;
  /** On a tombstone made by reconciliation: the time at which the source no longer had the row. */
  absentAt?: string;
  updatedAt?: string;
  /** The attributes that make the row unreadable. */
  damage?: string[];
}

export const MISSING: Row = { state: 'missing', fields: {}, version: 0n, marks: [] };

const asText = (value: unknown) => (typeof value === 'string' && value.length <= 1024 ? value : undefined);

export function readRow(replica: Replica, item: Fields | undefined): Row {
  if (!item) return MISSING;
  const version = readVersion(item.SourceVersion);
  const row: Row = {
    state: 'deleted',
    fields: {},
    version: version ?? 0n,
    marks: asText(item.Marks)?.split(' ') ?? [],
    creationMark: asText(item.CreationMark),
    lastEventAt: asText(item.LastEventAt),
    absentAt: asText(item.AbsentAt),
    updatedAt: asText(item.UpdatedAt),
  };
  const hasVersion = version !== undefined && typeof item.SourceVersion !== 'string';
  if (hasVersion && replica.deletes && item.Tombstone === true) return row;

  const fields: Fields = {};
  for (const name of Object.keys(item)) if (!RESERVED_ATTRIBUTES.includes(name)) fields[name] = item[name];
  const parsed = replica.row.safeParse(fields);
  if (hasVersion && parsed.success) return { ...row, state: 'live', fields: parsed.data as Fields };

  const damage = parsed.error?.issues.map(({ path }) => String(path[0] ?? 'the row')) ?? [];
  return { ...row, state: 'unreadable', fields, damage: hasVersion ? damage : ['SourceVersion', ...damage] };
}

export const toItem = (key: string, row: Row, writeToken: string, now: string): Fields => ({
  ...row.fields,
  Id: key,
  Tombstone: row.state === 'deleted' || undefined,
  SourceVersion: row.version,
  UpdatedAt: now,
  LastEventAt: row.lastEventAt,
  AbsentAt: row.absentAt,
  Marks: row.marks.join(' ') || undefined,
  CreationMark: row.creationMark,
  WriteToken: writeToken,
});

/** Whether two sets of attributes say the same thing, however they came about. */
export function sameContent(replica: Replica, a: Fields, b: Fields): boolean {
  return isDeepStrictEqual(contentOf(a, replica.provenance), contentOf(b, replica.provenance));
}

/** As it would come back from the table, which doesn't store `undefined`. */
function contentOf(value: unknown, ignored: readonly string[] = []): unknown {
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).filter(
    ([name, child]) => child !== undefined && !ignored.includes(name),
  );
  return new Map(entries.map(([name, child]) => [name, contentOf(child)]));
}
