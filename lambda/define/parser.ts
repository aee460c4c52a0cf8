import { isDeepStrictEqual } from 'node:util';
import type * as z from 'zod';
import { cut } from './fields.ts';
import { canonicalName, innermost, isObject } from './names.ts';
import { type Rejection, reject } from './rejection.ts';
import type { Fields } from './types.ts';

type Respell = (input: unknown, clashes: string[]) => unknown;

/**
 * Makes a function that keeps the fields that a schema names, under the schema's spelling.
 * A field that arrives under two spellings with different values is added to `clashes`.
 */
export function createRespeller(schema: z.core.$ZodType): Respell {
  const def = innermost(schema);
  if (def.type === 'array') {
    const respell = createRespeller(def.element);
    return (input, clashes) => (Array.isArray(input) ? input.map((item) => respell(item, clashes)) : input);
  }
  // JSON can escape half of a surrogate pair, but UTF-8, and so DynamoDB, can't hold one.
  if (def.type !== 'object') return (input) => (typeof input === 'string' ? input.toWellFormed() : input);

  const fields = new Map<string, { name: string; respell: Respell }>();
  for (const name of Object.keys(def.shape)) {
    let respell: Respell | undefined;
    const field = {
      name,
      // Built on first use, so that a recursive schema ends.
      respell: (input: unknown, clashes: string[]) => {
        respell ??= createRespeller(def.shape[name] as z.core.$ZodType);
        return respell(input, clashes);
      },
    };
    fields.set(name, field).set(canonicalName(name), field);
  }
  return (input, clashes) => {
    if (!isObject(input)) return input;
    const output: Fields = {};
    for (const sent of Object.keys(input)) {
      const field = fields.get(sent) ?? fields.get(canonicalName(sent));
      if (!field) continue;
      const value = field.respell(input[sent], clashes);
      if (Object.hasOwn(output, field.name) && !isDeepStrictEqual(output[field.name], value)) {
        clashes.push(field.name);
      }
      output[field.name] = value;
    }
    return output;
  };
}

export const ambiguous = (field: string) =>
  reject('ambiguous-field', `${field} is given more than once, with different values`);

/** Checks respelled fields. A failure names each field and its rule, and never the value. */
export function validate<T>(schema: z.ZodType<T>, fields: Fields): T | Rejection {
  const result = schema.safeParse(fields);
  if (result.success) return result.data;

  const issues = result.error.issues.slice(0, 10).map(({ path, message }) => {
    const value = path.reduce<unknown>((parent, key) => (parent as Fields)?.[key as string], fields);
    const missing = value === undefined || value === null;
    return { missing, detail: `${path.join('.') || 'payload'} ${missing ? 'is required' : rule(message)}` };
  });
  const details = issues.map(({ detail }) => detail).join('; ');
  return reject(issues[0]?.missing ? 'missing-field' : 'invalid-field', cut(details, 1000));
}

const rule = (message: string) => (message.startsWith('must ') ? message : `is not valid (${message})`);
