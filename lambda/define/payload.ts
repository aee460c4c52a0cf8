import { unescape as unescapeTenant } from 'node:querystring';
import type * as z from 'zod';
import { identifier, isZonelessTime, version as versionField } from './fields.ts';
import { canonicalName, shapeOf } from './names.ts';
import { ambiguous, createRespeller, validate } from './parser.ts';
import { isRejection, type Rejection, reject } from './rejection.ts';
import type { Fields, Replica, Warning } from './types.ts';

/** In UTF-16 units, so that the key of an escaped tenant and an id stays inside DynamoDB's 2,048 bytes. */
const MAX_ID = 256;
const MAX_TENANT = 128;

/** Which row a payload is about, as far as that could be read. */
export interface Identity {
  id?: string;
  tenant?: string;
  version?: bigint;
}

export interface ParsedPayload {
  identity: { id: string; tenant?: string; version: bigint };
  payload: Fields;
  warnings: Warning[];
}

/** The table key. The tenant is escaped, so no choice of id can reach into another tenant's keys. */
export const rowKey = ({ id, tenant }: { id: string; tenant?: string }) =>
  tenant === undefined ? id : `${encodeURIComponent(tenant)}#${id}`;

export function splitKey(replica: Replica, key: string): { id: string; tenant?: string } {
  const at = replica.tenant ? key.indexOf('#') : -1;
  return at < 0 ? { id: key } : { id: key.slice(at + 1), tenant: unescapeTenant(key.slice(0, at)) };
}

/** An id in the form that the table holds it, or `undefined` if no event could carry it. */
export function readId(replica: Replica, input: unknown): string | undefined {
  if (input === undefined) return undefined;
  const asNumber = typeof input === 'string' && /^-?\d+$/.test(input) ? Number(input) : input;
  for (const { schema } of Object.values(replica.events)) {
    const field = shapeOf(schema)?.[replica.key];
    const id = asId(field?.safeParse(input).data ?? field?.safeParse(asNumber).data);
    if (id !== undefined) return id;
  }
  return undefined;
}

export function readTenant(input: unknown): string | undefined {
  const tenant = identifier.safeParse(isInteger(input) ? String(input) : input).data;
  return tenant !== undefined && tenant.length <= MAX_TENANT ? tenant.toWellFormed() : undefined;
}

/** Every value that `fields` gives for a name, under any spelling. */
const valuesNamed = (name: string, fields: Fields) =>
  Object.keys(fields).flatMap((sent) => (canonicalName(sent) === canonicalName(name) ? [fields[sent]] : []));

/** Reads what it can from a payload that is not valid. */
export function identify(replica: Replica, fields: Fields, ...surroundings: Fields[]): Identity {
  const tenant = replica.tenant && tenantOf(replica.tenant, [fields, ...surroundings]);
  return {
    id: readId(replica, valuesNamed(replica.key, fields)[0] ?? undefined),
    tenant: isRejection(tenant) ? undefined : tenant,
    version: versionField.safeParse(valuesNamed(replica.version, fields)[0]).data,
  };
}

export const zonelessWarning = (field: string): Warning => ({
  message: `${field} has no time zone and was read as UTC`,
});

/** Makes the parser for one kind of payload. `surroundings` are the other places that may name the tenant. */
export function createPayloadParser(replica: Replica, schema: z.ZodType<Fields>) {
  const respell = createRespeller(schema);
  const shape = shapeOf(schema) ?? {};

  return (sent: Fields, ...surroundings: Fields[]): ParsedPayload | Rejection => {
    const clashes: string[] = [];
    const fields = respell(sent, clashes) as Fields;
    if (clashes[0]) return ambiguous(clashes[0]);

    const payload = validate(schema, fields);
    if (isRejection(payload)) return payload;

    const id = asId(payload[replica.key]);
    const version = versionField.safeParse(payload[replica.version]).data;
    const tenant = replica.tenant && tenantOf(replica.tenant, [sent, ...surroundings]);
    if (id === undefined) return reject('invalid-field', `${replica.key} must be 1 to ${MAX_ID} characters`);
    if (!version)
      return reject('invalid-field', `${replica.version} must be a whole number from 1 to 2^63-1`);
    if (isRejection(tenant)) return tenant;

    const warnings = Object.keys(fields)
      .filter(
        (name) => isZonelessTime(fields[name]) && shape[name]?.safeParse(fields[name]).data !== fields[name],
      )
      .map(zonelessWarning);
    return { identity: { id, tenant, version }, payload, warnings };
  };
}

/** Unlike other fields, every place that names the tenant must agree: a guess could write to the wrong one. */
function tenantOf(field: string, places: Fields[]): string | Rejection {
  const sent = places.flatMap((place) => valuesNamed(field, place)).filter((value) => value != null);
  const tenants = new Set(sent.map(readTenant));
  if (tenants.size === 0) return reject('missing-field', `${field} is required`);
  if (tenants.size > 1) return ambiguous(field);
  return (
    [...tenants][0] ??
    reject(
      'invalid-field',
      `${field} must be 1 to ${MAX_TENANT} characters, not blank and not the all-zero GUID`,
    )
  );
}

const isInteger = (value: unknown) => typeof value === 'bigint' || Number.isSafeInteger(value);

function asId(value: unknown) {
  const id = isInteger(value) ? String(value) : value;
  return typeof id === 'string' && id !== '' && id.length <= MAX_ID ? id : undefined;
}
