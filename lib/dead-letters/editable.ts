import { isUtf8 } from 'node:buffer';
import { stringify } from 'lossless-json';
import { isObject } from '../../lambda/define/names.ts';
import { isRejection } from '../../lambda/define/rejection.ts';
import type { Fields } from '../../lambda/define/types.ts';
import { parseJson } from '../../lambda/kafka/json.ts';
import { unframed } from '../../lambda/kafka/layout.ts';
import type { KafkaRecord } from '../../lambda/kafka/record.ts';

/** Nobody can correct base64, so the value becomes `json` if it is an object, or else `text` if it is text. */
export function toEditable(record: KafkaRecord): Fields {
  const { value, ...rest } = record;
  const bytes = typeof value === 'string' ? unframed(value) : undefined;
  if (!bytes || !isUtf8(bytes)) return { ...record };

  const text = bytes.toString().replace(/^\uFEFF/, '');
  const json = parseJson(text, 'the value');
  return isObject(json) && !isRejection(json) ? { ...rest, json } : { ...rest, text };
}

export function fromEditable({ json, text, ...record }: Fields): KafkaRecord {
  const edited = json === undefined ? text : stringify(json);
  return typeof edited === 'string' ? { ...record, value: Buffer.from(edited).toString('base64') } : record;
}
