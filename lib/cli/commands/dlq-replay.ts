import { topicOf } from '../../../lambda/aws/settings.ts';
import { connectSqs } from '../../../lambda/aws/sqs.ts';
import { Outbox } from '../../../lambda/dead-letters/outbox.ts';
import { isObject } from '../../../lambda/define/names.ts';
import { Writer } from '../../../lambda/write/writer.ts';
import { fromEditable } from '../../dead-letters/editable.ts';
import type { Inbox } from '../../dead-letters/inbox.ts';
import { connectKafka } from '../../dead-letters/kafka.ts';
import type { KafkaOverrides } from '../../dead-letters/kafka-access.ts';
import { openParcel } from '../../dead-letters/parcel.ts';
import { type Item, Replay } from '../../dead-letters/replay.ts';
import { matches } from '../../dead-letters/summary.ts';
import { type Document, readDocuments } from '../../input/documents.ts';
import { recordsIn } from '../../input/records.ts';
import { createProgress, EXIT, facts, print, table, toJson } from '../output.ts';
import { browseQueue, filterOf, type QueueOptions } from '../queue.ts';
import { findTarget, type Target } from '../target.ts';

const KEPT_SHOWN = 20;

export async function replay(options: QueueOptions & KafkaOverrides & { file?: string }): Promise<number> {
  const { file, dryRun = false } = options;
  const documents = file === undefined ? undefined : await readDocuments(file);
  const target = await findTarget(options);
  const filter = filterOf(target, options);
  const progress = createProgress();
  const kafka = connectKafka(target.env, options);
  let queue: Inbox | undefined;

  const work = new Replay({
    ...target,
    kafka,
    writer: new Writer(target),
    outbox: dryRun ? undefined : new Outbox({ ...target, sqs: connectSqs() }),
    async onDone(refs) {
      if (!dryRun) await queue?.delete(refs);
      progress.update(`Replayed ${work.done + refs.length} messages`);
    },
  });

  try {
    if (documents) {
      const items = documents.flatMap((document) => itemsIn(target, document));
      await work.run(items.filter(({ parcel }) => matches(filter, parcel)));
    } else {
      await browseQueue(target, filter, ({ all, selected, inbox }) => {
        queue = inbox;
        work.noteInQueue(all.map(({ parcel }) => parcel));
        return work.run(selected);
      });
    }
  } catch (error) {
    if (!target.session.signal.aborted) throw error;
  } finally {
    progress.clear();
    await kafka.close();
  }

  const interrupted = target.session.signal.aborted;
  const { done, outcomes, kept } = work;
  const result = { replayed: done, kept: kept.length, outcomes, details: kept, dryRun, interrupted };
  await print(options.json ? toJson(result) : describe(result, file ? 'Line' : 'Message'));
  if (interrupted) return EXIT.interrupted;
  if (kept.some(({ why }) => why === 'kafka-failed')) return EXIT.failed;
  return kept.length > 0 || outcomes['dead-lettered'] ? EXIT.attention : EXIT.ok;
}

/** A line of `dlq export`, or anything that `run` takes. */
function itemsIn({ replica, env }: Target, document: Document): Item[] {
  const { json, line } = document;
  const topic = topicOf(replica, env);
  const ref = String(line);
  const isExported =
    isObject(json) && (isObject(json.record) || 'KafkaBatchInfo' in json || 'notOurs' in json);
  if (!isExported) {
    return recordsIn(document, topic).map((record) => ({
      ref,
      parcel: { from: 'consumer', reason: '', record, ranges: [] },
    }));
  }
  const parcel = openParcel(replica, topic, json);
  return [{ ref, parcel: { ...parcel, record: parcel.record && fromEditable({ ...parcel.record }) } }];
}

function describe(
  result: {
    replayed: number;
    outcomes: object;
    details: Replay['kept'];
    dryRun: boolean;
    interrupted: boolean;
  },
  unit: string,
): string {
  const { replayed, outcomes, details, dryRun, interrupted } = result;
  const kept = details
    .slice(0, KEPT_SHOWN)
    .map(({ ref, why, id, detail }) => ({ [unit]: ref, Why: why, Id: id, Detail: detail }));
  return [
    facts(`${dryRun ? 'Would replay' : 'Replayed'}: ${replayed}`, outcomes),
    details.length > 0 && table('Not replayed', kept, details.length),
    interrupted && 'Interrupted. Run it again to finish.',
  ]
    .filter(Boolean)
    .join('\n\n');
}
