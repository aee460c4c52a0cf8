import { setting, topicOf, VARIABLES } from '../../lambda/aws/settings.ts';
import { connectSqs } from '../../lambda/aws/sqs.ts';
import { isRejection } from '../../lambda/define/rejection.ts';
import { parseJson } from '../../lambda/kafka/json.ts';
import { Inbox, type InboxOptions } from '../dead-letters/inbox.ts';
import { openParcel, type Parcel } from '../dead-letters/parcel.ts';
import { type Filter, matches } from '../dead-letters/summary.ts';
import { idArgument, tenantArgument } from './definition.ts';
import { createProgress, warn } from './output.ts';
import { commandSession, type Target, type TargetOptions } from './target.ts';

export type QueueOptions = TargetOptions & Filter & { company?: string };

export interface Letter {
  /** The SQS message id. */
  ref: string;
  parcel: Parcel;
  /** The body as JSON, or as text if it isn't any. */
  body: unknown;
}

export function filterOf(
  { replica }: Target,
  { reason, id, company, tenant, since, until }: QueueOptions,
): Filter {
  const sentId = id ?? company;
  return {
    reason,
    id: sentId === undefined ? undefined : idArgument(replica, sentId),
    tenant: tenantArgument(replica, tenant),
    since,
    until,
  };
}

export const openInbox = ({ env }: Pick<Target, 'env'>, options: Partial<InboxOptions> = {}) =>
  new Inbox({
    sqs: connectSqs(),
    queueUrl: setting(env, VARIABLES.queue),
    session: commandSession(),
    ...options,
  });

export interface Page {
  selected: Letter[];
  all: Letter[];
  inbox: Inbox;
}

/** Shows `visit` the whole queue, then `finish`, and puts back whatever they didn't delete, whatever happens. */
export async function browseQueue(
  target: Target,
  filter: Filter,
  visit: (page: Page) => unknown,
  finish?: (inbox: Inbox) => Promise<void>,
): Promise<void> {
  const { replica, env, session } = target;
  const progress = createProgress();
  const inbox = openInbox(target, {
    signal: session.signal,
    onProgress: (count) => progress.update(`Read ${count} messages`),
  });
  const { held } = await inbox.depth();
  if (held > 0)
    warn(
      `About ${held} messages are held by another reader and are left out. A hold ends within 10 minutes.`,
    );

  try {
    for await (const messages of inbox.pages()) {
      const all = messages.map(({ id, body, sentAt }): Letter => {
        const json = parseJson(body, 'the message');
        const parcel = openParcel(replica, topicOf(replica, env), json);
        return {
          ref: id,
          body: isRejection(json) ? body : json,
          parcel: { ...parcel, time: parcel.time ?? sentAt },
        };
      });
      progress.clear();
      await visit({ all, selected: all.filter(({ parcel }) => matches(filter, parcel)), inbox });
    }
    session.signal.throwIfAborted();
    if (inbox.isAtLimit)
      warn('SQS lets a reader hold about 120,000 messages, so the rest of the queue is left out.');
    await finish?.(inbox);
  } finally {
    progress.clear();
    await inbox.release();
  }
}
