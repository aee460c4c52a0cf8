import type * as z from 'zod';
import type { Fields } from './types.ts';

/** What is left of a name once letter case, `-` and `_` are disregarded. */
export const canonicalName = (name: string) => name.toLowerCase().replace(/[-_]/g, '');

export const snakeCase = (name: string) => name.replace(/(?<=[a-z0-9])(?=[A-Z])/g, '_').toLowerCase();

export const kebabCase = (name: string) => snakeCase(name).replaceAll('_', '-');

export const isObject = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** The schema that first meets the input, beneath any optional, default or transform. */
export function innermost(schema: z.core.$ZodType): z.core.$ZodTypes['_zod']['def'] {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.type === 'pipe') return innermost(def.in);
  return 'innerType' in def ? innermost(def.innerType) : def;
}

/** An object schema's fields. */
export function shapeOf(schema: z.core.$ZodType): Record<string, z.ZodType> | undefined {
  const def = innermost(schema);
  return def.type === 'object' ? (def.shape as Record<string, z.ZodType>) : undefined;
}
